import io

import numpy as np
import pytest
from lxml import etree
from PIL import Image

from panelwise.presentation.charts.assessment import contribution_bar, icon_array
from panelwise.presentation.charts.drawing import ACCENT, Box, Dot, Label, Line, Scale
from panelwise.presentation.charts.intervals import Estimate, importance_chart
from panelwise.presentation.charts.png import png
from panelwise.presentation.charts.svg import svg
from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports.weights import weight_figures
from tests.analysis.made_models import plain, with_covariance
from tests.support import load_study, make_study
from tests.web.reading import MARKUP


def shapes(drawing, kind):
    return [shape for shape in drawing.shapes if isinstance(shape, kind)]


@pytest.mark.parametrize(("share", "dark"), [(0.004, 0), (0.18, 18), (0.996, 100)])
def test_the_icon_array_marks_that_many_of_a_hundred(share, dark):
    dots = shapes(icon_array(share), Dot)
    assert (len(dots), sum(dot.fill == ACCENT for dot in dots)) == (100, dark)


def test_a_contribution_shows_its_direction_by_side_and_sign_as_well_as_colour():
    display = display_of(load_study("nec"), "nl")
    against, towards = (
        contribution_bar(display.bar({"contribution": size, "colour": colour}), 2)
        for size, colour in ((-1, "red"), (0.5, "green"))
    )
    (left,), (right,), (zero,) = shapes(against, Box), shapes(towards, Box), shapes(against, Line)
    assert left.x + left.width == pytest.approx(zero.x1) == right.x
    assert left.width == pytest.approx(2 * right.width)
    assert [shapes(bar, Label)[0].text for bar in (against, towards)] == ["−1,00", "+0,50"]


@pytest.mark.parametrize(("low", "high"), [(0, 0.23), (-1.3, 4.6), (-0.05, 0.05), (0, 9000)])
def test_ticks_are_round_lie_on_the_axis_and_keep_their_distance(low, high):
    scale = Scale(low, high, 0, 300)
    ticks = scale.ticks(50)
    assert 0 in ticks
    assert low <= ticks[0] < ticks[-1] <= high
    assert np.diff([scale(tick) for tick in ticks]).min() >= 50


def test_a_curves_interval_at_each_level_counts_the_covariance_of_its_two_weights():
    study = make_study({"id": "age", "levels": [0, 1, 2], "coding": "quadratic"})
    covariance = [[1, 0, 0], [0, 0.25, -0.1], [0, -0.1, 0.05]]
    (figure,) = weight_figures(with_covariance(study, [0, 1, 0.5], covariance))
    (group,), _ = figure.draw.args
    margin = 1.959964 * (4 * 0.25 + 16 * 0.05 - 2 * 8 * 0.1) ** 0.5
    assert (group.rows[1].value, *group.rows[1].reach) == pytest.approx((4, 4 - margin, 4 + margin))


def test_weights_per_unit_are_drawn_as_differences_between_levels():
    study = make_study({"id": "grams", "levels": [1500, 800, 500], "coding": "linear"})
    (figure,) = weight_figures(plain(study, [0, 0.002]))
    assert [row.value for row in figure.draw.args[0][0].rows] == pytest.approx([-1.4, -2])


def test_users_text_stays_text_in_a_picture():
    chart = importance_chart([Estimate(MARKUP, 0.7, 0.5, 0.9), Estimate("b", 0.3)], 1200)
    picture = etree.fromstring(str(svg(chart)))
    assert MARKUP in [element.text for element in picture.iter("{*}text")]
    assert MARKUP in picture.get("aria-label")
    assert not picture.xpath("//*[local-name() = 'script'] | //*[@style]")
    # Matplotlib would raise on `$x_$`, if it took that for a formula.
    pixels = np.array(Image.open(io.BytesIO(png(chart))).convert("RGB"))
    bar = shapes(chart, Box)[0]
    assert tuple(pixels[int(3 * (bar.y + 2)), int(3 * (bar.x + 9))]) == (0x9C, 0xC7, 0xD6)
