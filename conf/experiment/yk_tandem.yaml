description: Yamada and Kanemura (2020), Fig. 4d. A small ratio in tandem with VT 120.
analysis: paper
variation: 0
seed: 1
model: dual
reinforcers: 1000
groups:
  VR0: { schedule: VI120 }
  VR4: { schedule: VT120+VR4 }
  VR8: { schedule: VT120+VR8 }
