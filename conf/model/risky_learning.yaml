defaults: [dual, defensive, _self_]
name: risky_learning
description: The dual model learns to forage between threats. Defensive probabilities are illustrative.

p_return: 0.002 # back to foraging, once the threat has gone

levers: [lever]
default_run: { schedule: VI60, reinforcers: 1000, duration: null, analysed: 0.5 }
system:
  start: predatory
  when: { threat_on: defensive }
  transitions:
    defensive: { predatory: { stimulus: threat, absent: p_return, present: 0 } }
subsystems:
  defensive: { start: post_encounter }
