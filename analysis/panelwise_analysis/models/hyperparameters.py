"""The constants of the `bayes` prior. docs/methods/bayes.md gives the reasons for them."""

from panelwise_analysis.models.parts import ModelPart

Settings = tuple[tuple[float, tuple[float, ...]], ...]
"""For each setting its prior probability, and the shares that it gives to the shapes."""
Grid = tuple[tuple[float, float], ...]
"""The prior probability of each value, and that value."""


class Hyperparameters(ModelPart):
    """Saved with each model. A size is the standard deviation of a contribution, in log-odds."""

    sizes: tuple[float, float, int] = (0.03, 10.0, 24)
    """The smallest, the largest, and how many there are in even ratios."""
    total_size: float = 2.5
    """The median for all factors together."""
    total_size_log_sd: float = 0.55
    size_log_sds: tuple[float, ...] = (0.35, 0.65, 1.0)
    """Between factors."""
    idle_shares: tuple[float, ...] = (0.03, 0.25)
    """Of factors that do next to nothing."""
    idle_size: float = 0.035
    idle_size_log_sd: float = 0.5
    direction_fades: tuple[float, float] = (0.04, 0.12)
    """Between these sizes, so that the interval of a factor that does nothing can hold zero."""
    step_variation: float = 0.7
    """The standard deviation of an ordered factor's steps, over their mean."""
    single_step_variation: float = 1 / 3
    """For a factor with one weight, where it only fills the gaps between the sizes."""
    declared: Settings = ((0.95, (0.97, 0.015, 0.015)), (0.05, (0.5, 0.3, 0.2)))
    """As declared, the other way, free."""
    undeclared: Settings = (
        (0.5, (0.3, 0.3, 0.4)),
        (0.15, (0.8, 0.1, 0.1)),
        (0.15, (0.1, 0.8, 0.1)),
        (0.2, (0.02, 0.02, 0.96)),
    )
    """Rising, falling, free."""
    borrowed: Settings = ((0.4, (0.9, 0.07)), (0.35, (0.15, 0.7)), (0.25, (0.02, 0.08)))
    """Close to another study, loosely like it; the rest is as if there were no other study."""
    borrowed_differences: tuple[float, float] = (0.15, 0.45)
    """Close and loose: the standard deviation between two panels, over size plus floor."""
    borrowed_floor: float = 0.2
    new_level_sd: float = 1.0
    """Of a level that the other study lacks."""
    constant_sd: float = 2.5
    interaction_size: float = 1 / 3
    """Over a factor's."""
    interaction_size_log_sd: float = 1.0
    idle_interactions: float = 0.3
    constant_spread: float = 1.0
    cut_sds: tuple[float, float] = (0.8, 0.9)
    """Of the logarithms of the gaps between cuts: their mean, and each one's distance from it."""
    cut_spreads: tuple[float, float] = (0.4, 0.3)
    """The scales of how experts differ on these two."""
    shared_spread: float = 0.3
    own_spread: float = 0.15
    spread_floor: float = 0.25
    """Experts differ on a factor by |shared + own| times (its size + the floor)."""
    bend_spread: float = 0.5
    """Experts differ less on how an ordered factor bends than on how much it counts."""
    group_scales: Grid = (
        *((0.12, 0.2), (0.12, 0.3), (0.14, 0.45), (0.18, 0.7)),
        *((0.2, 1.0), (0.16, 1.4), (0.08, 2.0)),
    )
    """The prior spread between groups, over that between experts."""
    term_counts: tuple[float, ...] = (
        *(0.4, 0.15, 0.12, 0.09, 0.07, 0.05),
        *(0.04, 0.03, 0.025, 0.015, 0.01),
    )
    """The chances of no learned term, of one, of two and so on."""
    usual_factors: int = 10
    """In a study with fewer, each further term or veto is less likely in proportion."""
    term_kinds: tuple[float, ...] = (0.35, 0.3, 0.35)
    """That one is a step, a product of trends, or a conjunction."""
    term_sds: tuple[float, ...] = (1.5, 0.7, 2.2)
    veto_counts: tuple[float, ...] = (0.5, 0.2, 0.13, 0.09, 0.05, 0.03)
    veto_kinds: tuple[float, ...] = (0.25, 0.75)
    """That a veto has one condition, or two."""
    veto_agreement: float = 2.0
    """How much likelier a veto is for each condition that goes with a declared direction."""
    breadths: tuple[tuple[float, float], ...] = ((0.2, 1.0), (0.36, 0.4), (0.7, 0.15))
    """Up to which share of cases a veto or conjunction applies, and how likely it then is."""
    holders: Grid = ((0.12, 0.3), (0.2, 0.5), (0.2, 0.7), (0.2, 0.85), (0.28, 0.995))
    """The share of experts who hold a veto."""
    veto_by_group: tuple[float, float] = (0.3, 1.0)
    """The chance that this share differs by group, and as how many experts everyone's counts."""
    slips: Grid = (
        *((0.4, 0.001), (0.2, 0.004), (0.12, 0.01), (0.08, 0.02), (0.05, 0.035), (0.04, 0.055)),
        *((0.03, 0.08), (0.025, 0.11), (0.02, 0.14), (0.015, 0.18), (0.012, 0.23), (0.008, 0.3)),
    )
    """How often an attentive expert answers at random."""
    careless: Grid = (
        *((0.78, 0.0001), (0.08, 0.04), (0.06, 0.08)),
        *((0.04, 0.14), (0.03, 0.22), (0.01, 0.32)),
    )
    """The share of experts who do so throughout."""
    unmodelled: tuple[float, float] = (0.01, 0.06)
    """What is added to the variance of a case's log-odds: this much of the squared size of factors
    whose coding cannot bend, and this much of the variance between experts on all factors."""
    most_unmodelled: float = 0.15
    unmodelled_group: float = 0.4
    """For a group, also this much of the square of its estimated difference on the factors."""
    unmodelled_terms: tuple[float, float] = (0.15, 0.4)
    """With graded answers, also this much of the learned terms' variance, up to so much."""
    unmodelled_gaps: tuple[float, float] = (0.05, 0.12)
    """The standard deviations that are then added to the two of `cut_sds`."""
    unmodelled_lapses: float = 0.3
    """And to the logarithm of the share of lapses."""


HYPERPARAMETERS = Hyperparameters()
