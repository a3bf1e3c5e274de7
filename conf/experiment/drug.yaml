description: >-
  Each animal gets vehicle and two doses, in counterbalanced order. The drug's effect is an
  assumption: it lowers the value of the reinforcer.
cohort: 12 # two animals in each of the six orders
schedule: VI60
sessions: 4
duration: 3600
analysed: { last_sessions: 2 }
pretraining: { schedule: VI60, reinforcers: 300 }
phases:
  vehicle: {}
  low_dose: { params: { reward_operant: { times: 0.8 } } }
  high_dose: { params: { reward_operant: { times: 0.6 } } }
counterbalance: [vehicle, low_dose, high_dose]
