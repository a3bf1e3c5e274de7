description: Yamada and Kanemura (2020), Fig. 4c and Table 3. An hour of extinction after VI 120.
analysis: paper
variation: 0
seed: 1
model: dual
phases:
  baseline: { schedule: VI120, reinforcers: 1000, analysed: 0.5 }
  extinction: { schedule: EXT, duration: 3600 }
