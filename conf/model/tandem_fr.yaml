defaults: [phmm, _self_]
name: tandem_fr
description: A noisy count ends bouts near the size of a tandem FR. The values are illustrative.

p_disengage:
  { curve: logistic, of: responses_in_bout, start: 0.005, end: 0.6, midpoint: 5, scale: 0.4 }
p_disengaged_response: 0.0
default_run: { schedule: VI120+FR5 }
