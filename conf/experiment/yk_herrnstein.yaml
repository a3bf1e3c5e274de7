description: Yamada and Kanemura (2020), Fig. 6. Response rate against reinforcement rate.
analysis: paper
variation: 0
seed: 1
model: dual
reinforcers: 1000
# The paper lists no schedules. These are 14 equal steps on a logarithmic scale, rounded.
groups:
  VI2: { schedule: VI2 }
  VI3: { schedule: VI3 }
  VI5: { schedule: VI5 }
  VI7: { schedule: VI7 }
  VI11: { schedule: VI11 }
  VI16: { schedule: VI16 }
  VI25: { schedule: VI25 }
  VI38: { schedule: VI38 }
  VI58: { schedule: VI58 }
  VI89: { schedule: VI89 }
  VI136: { schedule: VI136 }
  VI207: { schedule: VI207 }
  VI315: { schedule: VI315 }
  VI480: { schedule: VI480 }
