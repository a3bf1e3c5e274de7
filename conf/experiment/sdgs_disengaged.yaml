description: Sanabria et al. (2019), Fig. 10A and B. Responses while disengaged.
variation: 0
seed: 1
model: phmm
params: { p_disengage: 0.1, p_response: 0.5 }
analysis: { family: exponential, stray_share: 0 }
schedule: EXT
duration: 7200
analysed: 1.0
record_path: true
groups:
  without_q: { params: { p_engage: 0.03, p_disengaged_response: 0 } }
  with_q: { params: { p_engage: 0.03, p_disengaged_response: 0.1 } }
  panel_B: { params: { p_engage: 0.3, p_disengaged_response: 0.1 } }
