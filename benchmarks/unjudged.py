"""How often the search for what draws "I cannot judge" is right: `python -m benchmarks.unjudged`.

All answers are simulated: 20 experts see 30 scenarios of the NEC study each.
"""

import numpy as np

from panelwise.examples import example_studies
from panelwise_analysis.panel.unjudged import find_unjudged
from panelwise_design import ProfileSpace

EXPERTS, SCENARIOS, PANELS = 20, 30, 200


def main() -> None:
    study, expert = example_studies()["nec"], np.arange(EXPERTS).repeat(SCENARIOS)
    print("scenarios | a pair is refused | any finding | pair first | pair listed | other finding")
    for shared in (False, True):
        for chance in (0.0, 0.6):
            counts = np.zeros(4)
            for seed in range(PANELS):
                rng = np.random.default_rng(seed)
                drawn = ProfileSpace(study).sample_scenarios(len(expert), rng)
                levels = np.tile(drawn[:SCENARIOS], (EXPERTS, 1)) if shared else drawn
                f, g = sorted(rng.choice(len(study.factors), 2, replace=False).tolist())
                pair = (f, int(levels[0, f])), (g, int(levels[0, g]))
                holds = (levels[:, [f, g]] == levels[0, [f, g]]).all(axis=1)
                # Most experts hardly ever refuse, and a few often do.
                habit = rng.beta(0.5, 12, EXPERTS)[expert]
                unjudged = rng.random(len(expert)) < np.maximum(habit, chance * holds)
                found = find_unjudged(study, study.values(levels), expert, unjudged)
                named = [[own.levels for own in finding.combinations] for finding in found]
                first, listed = any(n[0] == pair for n in named), [pair in n for n in named]
                counts += bool(found), first, any(listed), not all(listed)
            shares = " | ".join(f"{count / PANELS:.0%}" for count in counts)
            print(f"{'shared' if shared else 'varied'} | {chance:.0%} | {shares}")


if __name__ == "__main__":
    main()
