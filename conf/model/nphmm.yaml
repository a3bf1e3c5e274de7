defaults: [phmm, _self_]
name: nphmm
description: The nonstationary PHMM (Sanabria et al. 2019, section 12). The curves are illustrative.

# b recovers after each reinforcer, and d grows as a bout goes on.
p_engage: { curve: exponential, of: time_since_reinforcer, start: 0.002, end: 0.01, scale: 10 }
p_disengage: { curve: ramp, of: responses_in_bout, start: 0.03, end: 0.08, scale: 10 }
# w recovers after each response, and q habituates over the session.
p_response: { curve: exponential, of: time_since_response, start: 0.2, end: 0.35, scale: 0.2 }
p_disengaged_response:
  { curve: exponential, of: time_in_session, start: 0.004, end: 0.001, scale: 600 }
