description: Yamada and Kanemura (2020), Fig. 8. The two-state model at three rates of reinforcement.
analysis: paper
variation: 0
seed: 1
model: two_state
reinforcers: 1000
groups:
  VI480: { schedule: VI480 }
  VI120: { schedule: VI120 }
  VI30: { schedule: VI30 }
