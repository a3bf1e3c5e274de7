name: defensive
description: A defensive subsystem under a random threat. Probabilities are illustrative.
time_step: 0.1

# Sanabria et al. (2019) name the first two modes and freezing. The rest is an example to edit.
p_panic: 0.003 # while the threat is present
p_settle: 0.05
p_relax: 0.005 # once the threat has gone
p_crossing: 0.15

# The response that is analysed is crossing a beam.
levers: [crossing]
default_run:
  schedule: EXT
  duration: 7200
  analysed: 1
  stimuli: { threat: { after: VT300, lasts: 10 } }
subsystems:
  defensive:
    children: [pre_encounter, post_encounter, circa_strike]
    transitions:
      post_encounter:
        pre_encounter: { stimulus: threat, absent: p_relax, present: 0 }
        circa_strike: { stimulus: threat, absent: 0, present: p_panic }
      circa_strike: { post_encounter: p_settle }
    when: { threat_on: post_encounter }
modes:
  pre_encounter:
    children: [watch, patrol]
    transitions:
      watch: { patrol: 0.008 }
      patrol: { watch: 0.03 }
  post_encounter: { children: [hide] }
  circa_strike: { children: [escape] }
modules:
  watch:
    children: [scan, stretch]
    transitions:
      scan: { stretch: 0.02 }
      stretch: { scan: 0.05 }
  patrol: { children: [run] }
  hide: { children: [freeze] }
  escape:
    children: [jump, run]
    transitions:
      jump: { run: 0.3 }
actions:
  scan: {}
  stretch: {}
  run: { probability: p_crossing, records: crossing }
  freeze: {}
  jump: {}
