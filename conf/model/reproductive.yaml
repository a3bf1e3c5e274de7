name: reproductive
description: A reproductive subsystem with a mate at random times. Probabilities are illustrative.
time_step: 0.1

# The modes follow Sanabria et al. (2019). The rest is an example to edit.
p_court: 0.005
p_lose_interest: 0.02
p_dismount: 0.01
p_approach: 0.2

# The response that is analysed is an approach to the mate's door. The reinforcer is the mate.
levers: [approach]
default_run: { schedule: RT300, reinforcers: 40 }
subsystems:
  reproductive:
    children: [general_mate_search, focal_mate_search, copulation]
    transitions:
      general_mate_search: { focal_mate_search: p_court }
      focal_mate_search: { general_mate_search: p_lose_interest }
      copulation: { general_mate_search: p_dismount }
    when: { reinforcer: copulation }
modes:
  general_mate_search:
    children: [roam, advertise]
    transitions:
      roam: { advertise: 0.005 }
      advertise: { roam: 0.03 }
  focal_mate_search:
    children: [advertise, court]
    start: court
    transitions:
      court: { advertise: 0.01 }
      advertise: { court: 0.1 }
  copulation: { children: [mate] }
modules:
  roam: { children: [walk] }
  advertise: { children: [call] }
  court: { children: [draw_near] }
  mate:
    children: [grasp, mount]
    transitions:
      grasp: { mount: 0.1 }
      mount: { grasp: 0.05 }
actions:
  walk: {}
  call: { probability: 0.1, records: call }
  draw_near: { probability: p_approach, records: approach }
  grasp: {}
  mount: { probability: 0.1, records: contact }
