description: Sanabria et al. (2019), Table 1. Each of the paper's models.
variation: 0
seed: 1
groups:
  # An experiment has one time step, so the chains' interval of 40 steps lasts 4 s here.
  three_state: { model: three_state, params: { time_step: 0.1 }, schedule: FT4 }
  four_state: { model: four_state, params: { time_step: 0.1 }, schedule: FT4 }
  visit_state: { model: visit_state }
  hmm: { model: hmm }
  phmm: { model: phmm }
  nphmm: { model: nphmm }
