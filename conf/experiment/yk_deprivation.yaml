description: Yamada and Kanemura (2020), Fig. 4b. Deprivation, as the value of the reinforcer.
analysis: paper
variation: 0
seed: 1
model: dual
schedule: VI120
reinforcers: 1000
groups:
  low: { params: { reward_operant: 0.5 } }
  baseline: { params: { reward_operant: 1.0 } }
  high: { params: { reward_operant: 1.5 } }
