defaults: [phmm, _self_]
name: drl_timing
description: Responses come in bursts or after a timed wait, as under DRL. The values are illustrative.

p_response:
  { curve: valley, of: time_since_response, start: 0.05, end: 0.08, midpoint: 11, scale: 1 }
p_engage: 0.05
p_disengage: 0.002
p_disengaged_response: 0.0
default_run: { schedule: DRL10, reinforcers: 500 }
