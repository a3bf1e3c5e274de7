description: Yamada and Kanemura (2020), Table 6. Where in its ranges bouts appear.
analysis: paper
variation: 0
seed: 1
cohort: 1
schedule: VI120
reinforcers: 1000
keep_events: false
# The table's own steps (0.01 and 0.1) make a million points.
grid:
  alpha_rft: [0.01, 0.05, 0.1, 0.2]
  alpha_ext: [0.01, 0.05, 0.1, 0.2]
  w_pref: { from: 1, to: 6, step: 0.5 }
  w_cost: { from: 1, to: 6, step: 0.5 }
groups:
  two_state: { model: two_state }
  dual: { model: dual }
