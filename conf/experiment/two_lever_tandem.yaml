description: >-
  Tandem VI FR with its two links on separate levers (Sanabria et al. 2019, section 13). Bouts are
  visible as runs on the right lever: see simbouts.lever_runs.
model: two_lever_phmm
cohort: 12
schedule: VI120@left+FR5@right
sessions: 10
duration: 3600
analysed: 1.0
analysis: { lever: right }
