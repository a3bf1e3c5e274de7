description: Animals work alone, or compete for the reinforcers of one schedule.
schedule: VI30
sessions: 10
duration: 3600
analysed: { last_sessions: 3 }
pretraining: { schedule: VI30, reinforcers: 100 }
groups: # eight chambers each, since the chamber is the replicate
  alone: { cohort: 8 }
  pairs: { cohort: 16, chamber_size: 2 }
  fours: { cohort: 32, chamber_size: 4 }
