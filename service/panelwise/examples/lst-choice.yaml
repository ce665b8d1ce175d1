# The factors and answers of BAITLiST (P. Thoral, github.com/patrickthoral/baitlist, MIT licence), a
# BAIT study of 36 intensivists and fellows at two hospitals, with 25 scenarios each. The labels are
# shortened. lst-choice-weights.csv has its multinomial logit (26 weights).
id: lst
title: Continuing life-sustaining therapy in intensive care
question: Would you withdraw life-sustaining therapy, give it a time-limited trial, or continue it?
response: {kind: choice, answers: [Withdraw, Trial, Continue]}
factors:
  - {id: stay, label: Further stay expected, levels: [Weeks, Months], coding: steps, direction: lowers}
  - {id: course, label: Clinical course, levels: [Worsening, Not improving], coding: steps, direction: raises}
  - {id: age, label: Age, unit: years, levels: [40, 55, 70, 85], coding: steps, direction: lowers}
  - {id: frailty, label: Frailty score on admission, levels: [1-2, 3-4, 5-6], coding: steps, direction: lowers}
  - {id: life_expectancy, label: Life expectancy before admission, levels: [6-12 months, 1-5 years, Over 5 years], coding: steps, direction: raises}
  - {id: suffering, label: Suffering, levels: [Limited, Severe], coding: steps, direction: lowers}
  - {id: heart, label: Heart after discharge, levels: [NYHA I, NYHA II, NYHA III, NYHA IV], coding: steps, direction: lowers}
  - {id: lungs, label: Lungs after discharge, levels: [Unimpaired, Moderate, Severe], coding: steps, direction: lowers}
  - {id: kidneys, label: Kidneys after discharge, levels: [Unimpaired, Pre-dialysis, Dialysis], coding: steps, direction: lowers}
  - {id: brain, label: Brain after discharge, levels: [mRS 0-1, mRS 2-3, mRS 4-5], coding: steps, direction: lowers}
  - {id: feeding, label: Feeding after discharge, levels: [By mouth, By tube], coding: steps, direction: lowers}
  - {id: values, label: To patient and family that outcome is, levels: [Possibly acceptable, Probably unacceptable], coding: steps, direction: lowers}
