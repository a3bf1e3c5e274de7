name: predatory
description: The rat's predatory subsystem (after Sanabria et al. 2019, Fig. 1). Probabilities are illustrative.
time_step: 0.1

# The paper gives no probabilities for this graph. These, and the links, are an example to edit.
# The revisit and ingest modules and their actions are additions.
p_give_up: 0.01 # post-food focal search lasts 10 s on average
p_engage: 0.008
p_disengage: 0.02
p_finish: 0.04
p_response: 0.3

default_run: { schedule: VI60, reinforcers: 100 }
subsystems:
  predatory:
    children: [post_food_search, general_search, focal_search, handle_consume]
    start: general_search
    transitions:
      post_food_search: { general_search: p_give_up }
      general_search: { focal_search: p_engage }
      focal_search: { general_search: p_disengage }
      handle_consume: { post_food_search: p_finish }
    when: { reinforcer: handle_consume }
modes:
  post_food_search: { children: [revisit] }
  general_search:
    children: [socialize, investigate, chase]
    start: investigate
    transitions:
      socialize: { investigate: 0.04 }
      investigate: { socialize: 0.005, chase: 0.01 }
      chase: { investigate: 0.03 }
  focal_search:
    children: [chase, capture, test]
    start: { chase: 0.3, capture: 0.7 }
    transitions:
      chase: { capture: 0.2 }
      capture: { chase: 0.01, test: 0.02 }
      test: { capture: 0.1 }
  handle_consume:
    children: [test, ingest]
    transitions:
      test: { ingest: 0.2 }
modules:
  revisit:
    children: [check_feeder, drink]
    transitions:
      check_feeder: { drink: 0.02 }
      drink: { check_feeder: 0.01 }
  socialize: { children: [sniff] }
  investigate:
    children: [sniff, paw]
    transitions:
      sniff: { paw: 0.02 }
      paw: { sniff: 0.1 }
  chase:
    children: [track, cut_off]
    transitions:
      track: { cut_off: 0.05 }
      cut_off: { track: 0.1 }
  capture:
    children: [pounce, grab, bite]
    transitions:
      pounce: { grab: 0.5 }
      grab: { bite: 0.05 }
      bite: { grab: 0.1 }
  test: { children: [gnaw] }
  ingest: { children: [chew] }
actions:
  check_feeder: { probability: 0.1, records: head_entry }
  drink: { probability: 0.6, records: lick }
  sniff: {}
  paw: { probability: 0.01, records: lever }
  track: {}
  cut_off: {}
  pounce: {}
  grab: { probability: p_response, records: lever }
  bite: { probability: p_response, records: lever }
  gnaw: {}
  chew: {}
