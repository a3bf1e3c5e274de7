description: >-
  Concurrent VI VI with the changeover delay varied on the left only, as Yamada and Kanemura (2020)
  propose. They predict that behaviour on the right does not change.
model: two_lever
cohort: 40
sessions: 30
duration: 3600
analysed: { last_sessions: 10 }
# A naive animal's bouts are too short to outlast a delay, so it may never learn the left lever.
pretraining: { schedule: conc:VI120:VI120, reinforcers: 500 }
phases:
  cod0: { schedule: conc:VI120:VI120 }
  cod2: { schedule: conc:VI120@cod2:VI120 }
  cod4: { schedule: conc:VI120@cod4:VI120 }
  cod8: { schedule: conc:VI120@cod8:VI120 }
counterbalance: [cod0, cod2, cod4, cod8]
groups:
  lean: {}
  rich:
    phases:
      cod0: { schedule: conc:VI30:VI30 }
      cod2: { schedule: conc:VI30@cod2:VI30 }
      cod4: { schedule: conc:VI30@cod4:VI30 }
      cod8: { schedule: conc:VI30@cod8:VI30 }
