description: A reversal design. A ratio requirement is added to the interval, then taken away.
cohort: 12
sessions: 10
duration: 3600
analysed: { last_sessions: 3 }
pretraining: { schedule: VI30, reinforcers: 100 }
phases:
  baseline: { schedule: VI120 }
  tandem: { schedule: VT120+VR8 }
  reversal: { schedule: VI120 }
