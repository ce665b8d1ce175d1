"""A drawing as a PNG at print resolution, for Word."""

import io

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from panelwise.presentation.charts.drawing import Box, Dot, Drawing, Line
from panelwise.presentation.xml_text import xml_text

_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}
_FONT_SCALE = 0.9
"""Matplotlib's own font is wider than a browser's."""


def png(drawing: Drawing) -> bytes:
    # At 72 pixels an inch, a pixel is the point in which fonts and lines are measured.
    figure = Figure(figsize=(drawing.width / 72, drawing.height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    for order, s in enumerate(drawing.shapes):
        if isinstance(s, Box):
            shape = axes.add_artist(Rectangle((s.x, s.y), s.width, s.height, fc=s.fill))
        elif isinstance(s, Line):
            line = Line2D([s.x1, s.x2], [s.y1, s.y2], lw=s.width, c=s.stroke, solid_capstyle="butt")
            shape = axes.add_artist(line)
        elif isinstance(s, Dot):
            shape = axes.add_artist(Circle((s.x, s.y), s.radius, fc=s.fill, alpha=s.opacity))
        else:
            shape = axes.text(
                s.x,
                s.baseline,
                xml_text(s.text),
                ha=_ALIGNMENT[s.anchor],
                color=s.fill,
                size=s.size * _FONT_SCALE,
                weight="bold" if s.bold else "normal",
                rotation=90 * s.upright,
                rotation_mode="anchor",
                parse_math=False,
            )
        shape.set_zorder(order)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=216, metadata={"Software": None})
    return picture.getvalue()
