description: Sanabria et al. (2019), Figs. 3 and 4. Contacts with a ball bearing between periodic foods.
variation: 0
seed: 1
schedule: FT40
reinforcers: 1000
analysed: 1.0
record_path: true
groups:
  three_state: { model: three_state }
  four_state: { model: four_state }
