# The keys of `simbouts power`, beside those of `simbouts run`. docs/power.md explains each.

effect: null # parameters or procedure that differ under treatment; "none" changes nothing
effect_in: null # the experiment's treated group, phase, or both as a list
within: false # each animal gets both conditions, in counterbalanced order
pilot: null # the folder of a `simbouts fit`, whose animals the simulated ones resemble

sizes: [4, 8, 12, 16, 24] # animals in each group
sessions: null # numbers of sessions in each analysed phase; null keeps the experiment's
sessions_in: null # the phases whose sessions are varied, if not all that are analysed
studies: 200 # simulated for each design
target: 0.8 # the power to reach
measure: null # the measures to report; null is all that `analyze` tests
