defaults: [phmm, _self_]
name: drifting
description: A slow drift in motivation makes successive IRTs alike. The values are illustrative.

p_engage: { curve: logistic, of: drift, start: 0.002, end: 0.05, midpoint: 0, scale: 0.4 }
p_response: { curve: logistic, of: drift, start: 0.1, end: 0.5, midpoint: 0, scale: 0.4 }
p_disengaged_response: 0.0
drift_time: 120
