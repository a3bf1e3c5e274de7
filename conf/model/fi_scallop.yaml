defaults: [phmm, _self_]
name: fi_scallop
description: Engaging grows more likely as a fixed interval runs out. The values are illustrative.

p_engage:
  { curve: logistic, of: time_since_reinforcer, start: 0.0005, end: 0.1, midpoint: 45, scale: 8 }
default_run: { schedule: FI60, reinforcers: 200 }
