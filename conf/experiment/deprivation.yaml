description: Two groups in daily sessions. One is fed before each test session.
cohort: 8
schedule: VI120
duration: 3600 # a session lasts an hour,
reinforcers: 40 # or until the 40th reinforcer
pretraining: { schedule: VI30, reinforcers: 100 }
phases:
  baseline: { sessions: 15, analysed: { last_sessions: 5 } }
  test: { sessions: 10, analysed: { last_sessions: 5 } }
groups:
  hungry: {}
  prefed:
    phases:
      test: { params: { reward_operant: 0.5 } }
