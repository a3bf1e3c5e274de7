description: Yamada and Kanemura (2020), section 2.3. Tandem ratios above 32.
analysis: paper
variation: 0
seed: 1
model: dual
reinforcers: 1000
groups:
  VR0: { schedule: VI120 }
  VR4: { schedule: VT120+VR4 }
  VR8: { schedule: VT120+VR8 }
  VR16: { schedule: VT120+VR16 }
  VR32: { schedule: VT120+VR32 }
  VR48: { schedule: VT120+VR48 }
  VR64: { schedule: VT120+VR64 }
