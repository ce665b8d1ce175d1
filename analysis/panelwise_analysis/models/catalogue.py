"""The wording of every note, as gettext messages.

A key is a note's code, followed by a dot and a form where the code has several wordings. The form
`case` is for clinicians, beside an assessment. A pair is the singular and plural for `count`.
"""

CATALOGUE: dict[str, str | tuple[str, str]] = {
    # Where a model comes from
    "simulated": "This model is based on simulated answers. It describes no real panel.",
    "simulated.answers": "These results come from simulated answers. They describe no real panel.",
    "simulated.case": "The model is based on simulated answers.",
    "feedback": "Some answers were given after the experts had seen the panel's, so they are not "
    "independent. The panel may seem more united, and the intervals narrower, than other experts "
    "would bear out.",
    "simulated_prior": "The prior model was fitted on simulated answers.",
    "imported": "This model was imported. It was not fitted on this study's answers, and any "
    "figures on its panel and its fit came with it.",
    "imported.case": "The model was imported. It was not fitted on answers given here.",
    "no_covariance": "There is no interval, because the model came without a covariance.",
    "imported_covariance": "The intervals come from the covariance that came with the weights. "
    "They count experts only if that covariance did, as a robust one does.",
    "real_decisions": (
        "The weights were updated with {count} real decision, counting as {weight} of the "
        "panel's answers. Fit statistics and tests describe the model before that update.",
        "The weights were updated with {count} real decisions, each counting as {weight} of the "
        "panel's answers. Fit statistics and tests describe the model before that update.",
    ),
    "real_decisions.case": (
        "The model was updated with {count} real decision.",
        "The model was updated with {count} real decisions.",
    ),
    "assumed_covariance": "The model had no covariance, so the update took it to be as uncertain "
    "as two experts differ.",
    "biased": "This model is biased: it was fitted by a method that does not suit an adaptive "
    "survey. It should be fitted again.",
    "figures_withheld": "An earlier version fitted this model and did not allow for the adaptive "
    "survey. Its maximum-likelihood table, tests, ρ² and held-out figures were wrong and are "
    "left out. Fit again for the right figures.",
    # Who answered
    "settled_answers": (
        "Left out of every analysis: {count} answer to a case that a knockout settles.",
        "Left out of every analysis: {count} answers to cases that a knockout settles.",
    ),
    "experts_unknown": "The answers have no 'expert' column, so they count as one expert's. If "
    "several experts gave them, the shares and intervals do not hold for that panel: add "
    "the column.",
    "few_experts.case": "The model rests on fewer than three experts, so it does not show how "
    "far others would differ.",
    "few_experts.bayes": "With fewer than three experts the answers do not show how far other "
    "experts would differ. That part of the shares and their intervals comes from the prior.",
    "few_experts.ml": "With fewer than three experts the errors are classical. They describe "
    "only those who answered, and not how far other experts would differ.",
    "few_groups": "With fewer than three groups the experts count as independent. The intervals "
    "describe these groups only, and not how far other groups would differ.",
    "group_withheld": "The group “{group}” has no share of its own. With it, the answers of a few "
    "experts outside the large groups could be worked out from everyone's.",
    "groups_dropped": "Real decisions do not say which group made them, so after the update no "
    "group has a share of its own.",
    "no_group": "This is the result for the panel as a whole. The model has none for “{group}”: "
    "it does not know that group, or showing it could give away an expert's answers.",
    "no_group.at_all": "This is the result for the panel as a whole. The model has none for "
    "“{group}”, or for any other group.",
    "single_source.expert": "What is known of {terms} comes from a single expert, so it cannot "
    "be told from that expert's own leaning. The interval has one degree of freedom.",
    "single_source.group": "What is known of {terms} comes from a single group, so it cannot be "
    "told from that group's own leaning. The interval has one degree of freedom.",
    "unlike_prior": "This panel weighs {factors} otherwise than the panel of '{study}'. There "
    "the model follows this panel's answers.",
    # The weights
    "direction_reversed": "{factor} is declared with the direction '{direction}', but the "
    "answers go the other way (probability at least {percent}%). The model follows the answers. "
    "Check the order of the levels, and the direction.",
    "direction_broken": "{factor} is declared with the direction '{direction}', but from "
    "'{first}' to '{second}' the answers go the other way (probability at least {percent}%). The "
    "model follows the answers. Check the order of the levels.",
    "against_direction": "Weights go against the declared direction for {factors}. Check the "
    "direction; with few answers this may be chance.",
    "against_directions": "Every weight goes against the direction that the study declares. If "
    "the source counted the other answer as yes, change the sign of every weight and import "
    "again.",
    "extreme_weights": "Odds ratios above {limit} were found for {factors}. The answers hardly "
    "limit such weights: do not rely on this model's percentages.",
    "separation.levels": "Maximum likelihood has no finite answer, because some answers can be "
    "predicted perfectly ({terms} always went the same way). Firth's method is used. The answers "
    "give the direction of such a weight, but hardly its size.",
    "separation.terms": "Maximum likelihood has no finite answer, because some answers can be "
    "predicted perfectly from {terms}. Firth's method is used. The answers give the direction of "
    "such a weight, but hardly its size.",
    "unused_answers": "Nobody answered {answers}. To keep the cuts finite and apart, each such "
    "answer counts as given half a time.",
    "unused_answers.between": "Every answer is at one of the two limits. How the numbers between "
    "them spread is assumed, and not learnt from the panel.",
    "order_broken": "The answers do not follow one order for {factors}: the weight differs between "
    "the lower and the higher answers. The model has one weight for all, so the shares of single "
    "answers are less exact than their intervals say. If the answers are treatments and not "
    "degrees, ask them as a choice.",
    "order_broken.spread": "How far the answers spread depends on {factors}. The model has one "
    "spread for all cases, so its range is too wide for some and too narrow for others.",
    "collapsed_errors": "The clustered error is under half the classical one for {terms}. The "
    "classical error is used there.",
    "companion": "About the accompanying population weights: {note}",
    "no_companion": "Part of this model rests on the prior alone, and it has no tests, AIC or "
    "BIC: {reason}",
    "no_companion.case": "The answers leave part of this model open. That part is assumed, not "
    "learnt from the panel.",
    "unsteady": "Independent runs of this fit do not fully agree. Another run could move an end of "
    "an interval by about {points} points, so read the intervals as that much wider.",
    "no_held_out": "There are no held-out figures: a fit on part of the panel did not converge.",
    "no_spread": "The spread between experts is estimated at zero for {terms}: they differ no "
    "more than chance would make them. Its interval shows how large it could still be.",
    "one_class": "There is one class, so this model is the logit: no schools of thought were "
    "found.",
    "classes": "The weights are the average over {count} classes, and the intervals take that "
    "number as given. Experts who differ by degree can also look like classes: compare with the "
    "mixed model.",
    "nest_above_one": "The parameter of the nest {nests} is above 1: these options are no closer "
    "substitutes than the others, and the model may predict that a better rival helps an "
    "option. Prefer the logit.",
    # The panel, and flags on its experts
    "few_experts.panel": "With fewer than three experts nobody can be compared with the others.",
    "carelessness_hidden": "These scenarios are too few or too close to call for random answers "
    "to stand out. That nobody is flagged as careless says little: look at the times too.",
    "adaptive_panel": "The survey gave lenient experts worse cases. Agreement therefore counts "
    "only the scenarios that everyone was asked, and an expert's share of yes is no measure of "
    "leniency.",
    "nothing_shared": "The experts have no scenario in common, so agreement comes from the model "
    "alone.",
    "unrelated": "The answers hardly follow the factors that matter to the others. They may be "
    "careless, or this expert may reason differently.",
    "contrary": "The answers run against the others'. The buttons may have been mixed up, or "
    "this expert may reason differently.",
    "same_answer": "The same answer was given throughout, or from some point on, also where the "
    "others would not.",
    "fast": "Half of the answers took under a second, or under a third of the panel's usual time.",
    "influential": "Without this expert the probabilities move more than twice as far as without "
    "a typical other, and by more than two points.",
    # Rules
    "not_held_out": "This tree was built by hand while looking at these cases, so its figures "
    "flatter it. Try it on new cases before use.",
    "no_cue_known": "{count} of the {cases} cases had none of this rule's cues. Such a case gets "
    "no decision, and no figure counts it.",
    "often_blank": "Blank in over a quarter of the cases: {cues}. The figures hold only where "
    "such a cue is measured for the same kind of patient as in this table.",
    "class_not_held_out": "No held-out case is '{name}', so nothing shows how many of those the "
    "rule finds.",
    "few_cases": (
        "One class has only {count} held-out case, so the figures are very uncertain.",
        "One class has only {count} held-out cases, so the figures are very uncertain.",
    ),
    "no_better_than_chance": "On held-out cases this rule is not clearly better than guessing.",
    "veto_not_followed": "This rule does not always follow a veto of the panel ({conditions}). In "
    "{percent} of 100 such cases it goes against the veto and the panel's majority, so assess them "
    "with the full model.",
    "one_option": "This rule rates one option: strong if the panel would pick it more often than "
    "the average option, among random rivals. It does not choose between given options.",
    # Tables of cases
    "not_cues": "Not used as cues: {columns}.",
    "split": "The {count} cases that the column 'split' marks as test are held out.",
    "no_outcome": (
        "Left out: {count} row without an outcome.",
        "Left out: {count} rows without an outcome.",
    ),
    "merged": "Of the classes {classes}, all but {positive} count as negative.",
}
