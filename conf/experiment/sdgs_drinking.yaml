description: Sanabria et al. (2019), Fig. 5. Drinking between periodic foods.
variation: 0
seed: 1
model: four_state
params: { time_step: 2, p_advance: 0.4014, p_engage: 0.4014, p_consume: 0.4932 }
schedule: FT30
reinforcers: 1000
analysed: 1.0
