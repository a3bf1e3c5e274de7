description: Yamada and Kanemura (2020), Fig. 4a. Three rates of reinforcement.
analysis: paper
variation: 0
seed: 1
model: dual
reinforcers: 1000
groups:
  VI480: { schedule: VI480 }
  VI120: { schedule: VI120 }
  VI30: { schedule: VI30 }
