# What the two papers print or claim, as study: source: quantity: condition: value.
# Numbers are quoted so that they keep their last printed digit, which sets the tolerance.
# "A / B" is the change from B to A. `simbouts reproduce` must measure every entry.

# Yamada and Kanemura (2020), PLoS ONE 15(11): e0242201
yk_knockouts:
  Fig. 2:
    log-survivor plot: { no_choice: no bouts, no_cost: no bouts, dual: bouts }
    slope of the right limb: { no_choice / no_cost: increases, no_cost / dual: increases }
  Fig. 3:
    chance of choosing Operant: { no_cost: "0.06", dual: "0.12" }
    chance of staying in Operant: { no_choice: "0.95", dual: "0.71" }

yk_reinforcement_rate:
  Table 2:
    ω: { VI30: "3.08", VI120: "3.06", VI480: "3.19" }
    b: { VI30: "0.23", VI120: "0.09", VI480: "0.03" }
    q: { VI30: "0.17", VI120: "0.27", VI480: "0.31" }
  Table 4:
    bout length: { VI30 / VI480: increases }
    bout initiation rate: { VI30 / VI480: increases }
  Table 5:
    Q cost: { VI30 / VI480: increases }
    Q pref: { VI30 / VI480: increases }

yk_deprivation:
  Table 2:
    ω: { high: "3.04", baseline: "3.15", low: "3.17" }
    b: { high: "0.24", baseline: "0.08", low: "0.03" }
    q: { high: "0.17", baseline: "0.26", low: "0.31" }
  Table 4:
    bout length: { high / low: increases }
    bout initiation rate: { high / low: increases }
  Table 5:
    Q cost: { high / low: increases }
    Q pref: { high / low: increases }

yk_extinction:
  Table 3:
    WAIC: { qb: "1.936", b: "1.940", q: "1.980" } # compared as differences from the first
    lowest WAIC: { extinction: qb }
    highest WAIC: { extinction: q }
  Table 4:
    bout length: { extinction / baseline: decreases }
    bout initiation rate: { extinction / baseline: decreases }
  Table 5:
    Q cost: { extinction / baseline: no change }
    Q pref: { extinction / baseline: decreases }

yk_tandem:
  Table 2:
    ω: { VR0: "3.07", VR4: "3.23", VR8: "3.11" }
    b: { VR0: "0.09", VR4: "0.08", VR8: "0.08" }
    q: { VR0: "0.26", VR4: "0.19", VR8: "0.16" }
  Table 4:
    bout length: { VR8 / VR0: increases }
    bout initiation rate: { VR8 / VR0: no change }
  Table 5:
    Q cost: { VR8 / VR0: increases }
    Q pref: { VR8 / VR0: no change }

yk_large_ratios:
  Section 2.3:
    bout length: { VR48 / VR0: increases, VR64 / VR0: increases }
    bout initiation rate: { VR48 / VR0: decreases, VR64 / VR0: decreases }

yk_herrnstein:
  Fig. 6:
    k: { dual: "187.41" }
    a: { dual: "2.25" }
    r_e^a/c: { dual: "2.65" }
    percent of variance: { dual: "99.3" }

yk_beta:
  Section 2.2:
    matching: { the paper's beta: overmatching, a lower beta: strict matching }

yk_two_state:
  Fig. 8:
    log-survivor plot: { VI30: bouts, VI120: bouts, VI480: bouts }
    slope of the right limb: { VI480 / VI30: decreases }
    intercept of the right limb: { VI480 / VI30: decreases }

yk_parameter_map:
  Table 6:
    log-survivor plot: { the values chosen: bouts }

# Sanabria, Daniels, Gupta and Santos (2019), Behavioural Processes 169: 103952
sdgs_contacts:
  Section 7: # Fig. 4C against Fig. 3D, in percentage points of trials with a contact
    rise in the second quarter: { the paper's formula: "10.6", simulated animals: "10.6" }
    fall in the fourth quarter (said to be similar):
      { the paper's formula: "10.6", simulated animals: "10.6" }

sdgs_drinking:
  given: { k: 1783 } # licks, from the caption; an input and not a result
  Fig. 5:
    peak of licking: { four_state: first half of the interval }

sdgs_hmm:
  Fig. 8A:
    length of the blade (bout length): { lower_d / baseline: increases }
  Fig. 8B:
    slope of the shaft (initiation rate): { higher_b / baseline: increases }
  Fig. 8C:
    slope of the blade (within-bout rate): { higher_w / baseline: increases }

sdgs_disengaged:
  Fig. 10A:
    length of the blade (bout length): { with_q / without_q: decreases }
    slope of the shaft (initiation rate): { with_q / without_q: increases }
  Fig. 10B:
    share of very short bouts: { simulated / geometric: increases }
    share of intermediate bouts: { simulated / geometric: decreases }

sdgs_models:
  Table 1:
    components:
      three_state: R state; b fixed, d zero
      four_state: R state; b fixed, d zero
      visit_state: R state; b fixed, d fixed, w fixed
      hmm: R output; b fixed, d fixed, w fixed
      phmm: R output; b fixed, d fixed, w fixed, q fixed
      nphmm: R output; b dynamic, d dynamic, w dynamic, q dynamic
  Sections 9 to 11:
    log-survivor plot: { visit_state: bouts, hmm: bouts, phmm: bouts }
