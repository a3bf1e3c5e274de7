defaults: [phmm, _self_]
name: satiation
description: Bouts grow rarer with each reinforcer of a session. The values are illustrative.

p_engage: { curve: exponential, of: reinforcers_in_session, start: 0.04, end: 0.001, scale: 60 }
p_disengaged_response: 0.0
default_run: { schedule: VI15, reinforcers: null, duration: 3600, analysed: 1 }
