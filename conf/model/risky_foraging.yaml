defaults: [phmm, defensive, _self_]
name: risky_foraging
description: A random threat moves a foraging animal into defence. Probabilities are illustrative.

p_return: 0.002 # back to foraging, once the threat has gone

levers: [lever]
default_run: { schedule: VI60, reinforcers: null }
system:
  start: predatory
  when: { threat_on: defensive }
  transitions:
    defensive: { predatory: { stimulus: threat, absent: p_return, present: 0 } }
subsystems:
  defensive: { start: post_encounter }
