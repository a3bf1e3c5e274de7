description: Sanabria et al. (2019), Fig. 8. Each probability of the hidden Markov model, changed alone.
variation: 0
seed: 1
model: hmm
params: { p_engage: 0.1, p_disengage: 0.1, p_response: 0.5 }
analysis: { family: exponential, stray_share: 0 }
schedule: EXT
duration: 7200
analysed: 1.0
groups:
  baseline: {}
  lower_d: { params: { p_disengage: 0.03 } }
  higher_b: { params: { p_engage: 0.15 } }
  higher_w: { params: { p_response: 0.9 } }
