description: Yamada and Kanemura (2020), Figs. 2 and 3. Bouts need both choice and cost.
analysis: paper
variation: 0
seed: 1
schedule: VI120
reinforcers: 1000
groups:
  no_choice: { model: no_choice }
  no_cost: { model: no_cost }
  dual: { model: dual }
