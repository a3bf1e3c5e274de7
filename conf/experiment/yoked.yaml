description: Each yoked animal gets a reinforcer whenever its partner earns one.
cohort: 12
schedule: VI60
sessions: 10
duration: 3600
analysed: { last_sessions: 3 }
pretraining: { schedule: VI30, reinforcers: 100 }
groups:
  master: {}
  yoked: { yoked_to: master }
