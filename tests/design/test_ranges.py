import numpy as np

from panelwise_design import Factor, Study
from panelwise_design.ranges import StudiedRange


def test_only_a_number_past_an_end_level_is_beyond_and_is_taken_as_that_level():
    aorta = Factor(id="aorta", levels=(7, 5, 6), accepts=(3, 12))
    studied = StudiedRange(
        Study(
            id="s", title="S", question="?", factors=(aorta, Factor(id="fit", levels=("No", "Yes")))
        )
    )
    values = np.array([[3.2, 0], [5, 1], [6.5, np.nan], [12, 1], [np.nan, 0]])
    assert np.argwhere(studied.beyond(values)).tolist() == [[0, 0], [3, 0]]
    np.testing.assert_array_equal(studied.taken_as(values)[:, 0], [5, 5, 6.5, 7, np.nan])
