description: Training, extinction and reacquisition.
cohort: 12
schedule: VI60
duration: 3600
pretraining: { schedule: VI30, reinforcers: 100 }
phases:
  training: { sessions: 5, analysed: { last_sessions: 2 } }
  extinction: { schedule: EXT, sessions: 2 }
  reacquisition: { sessions: 3 }
analysis: { by_session: true }
