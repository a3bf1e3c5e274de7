# What `simbouts fit` assumes. docs/fitting.md explains each key.

level: 0.9 # of the posterior intervals
simulations: 16000 # for each design that the animals ran
replicates: 100 # simulations of each fitted animal, to check the fit

# The parameters that are estimated when none are named.
free:
  dual: [beta, w_cost, p_response]
  two_lever: [beta, w_cost, p_response]
  no_cost: [beta, p_response]
  no_choice: [w_cost, p_response]
  two_state: [w_pref, w_cost, p_response]
  phmm: [p_engage, p_disengage, p_response, p_disengaged_response]

# The range of each prior. It is uniform in the logarithm, and for a probability in the log odds.
priors:
  alpha_rft: [0.005, 0.5]
  alpha_ext: [0.001, 0.1]
  beta: [2, 50]
  w_pref: [0.1, 20]
  w_cost: [0.5, 20]
  reward_operant: [0.2, 4]
  reward_others: [0.1, 1.5]
  p_response: [0.02, 0.9]
  p_engage: [0.0002, 0.2]
  p_disengage: [0.002, 0.6]
  p_disengaged_response: [0.0001, 0.05]
  p_finish: [0.002, 0.5]
prior_factor: 10 # any other parameter ranges from the model's value divided by this to times this

length_tolerance: 0.05 # recorded sessions this close in length are cut to the shortest
loose_share: 0.5 # an interval wider than this share of the prior's is "poorly determined",
loose_ratio: 1.5 # and so is one whose high end is more than this many times its low end
misfit_limit: 3.0 # SDs that a statistic may lie beyond every replicate, and the largest distance
