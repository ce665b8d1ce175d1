"""A drawing as inline SVG. It has no `style`, which the content security policy forbids."""

from markupsafe import Markup, escape

from panelwise.presentation.charts.drawing import Box, Dot, Drawing, Label, Line
from panelwise.presentation.xml_text import xml_text


def svg(drawing: Drawing) -> Markup:
    width, height = round(drawing.width), round(drawing.height)
    name = f'role="img" aria-label="{escape(xml_text(drawing.description))}"'
    return Markup(
        f'<svg class="chart" xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}" {name if drawing.description else "aria-hidden=true"}>'
        f"{''.join(map(_element, drawing.shapes))}</svg>"
    )


def _element(s: Box | Line | Dot | Label) -> str:
    if isinstance(s, Box):
        size = f'width="{s.width:.1f}" height="{s.height:.1f}"'
        return f'<rect x="{s.x:.1f}" y="{s.y:.1f}" {size} rx="2" fill="{s.fill}"/>'
    if isinstance(s, Line):
        path = f"M{s.x1:.1f} {s.y1:.1f}L{s.x2:.1f} {s.y2:.1f}"
        return f'<path d="{path}" stroke="{s.stroke}" stroke-width="{s.width}"/>'
    if isinstance(s, Dot):
        paint = f'fill="{s.fill}" opacity="{s.opacity}"'
        return f'<circle cx="{s.x:.1f}" cy="{s.y:.1f}" r="{s.radius:.1f}" {paint}/>'
    more = ' font-weight="600"' if s.bold else ""
    if s.upright:
        more += f' transform="rotate(-90 {s.x:.1f} {s.baseline:.1f})"'
    return (
        f'<text x="{s.x:.1f}" y="{s.baseline:.1f}" text-anchor="{s.anchor}" font-size="{s.size}" '
        f'fill="{s.fill}"{more}>{escape(xml_text(s.text))}</text>'
    )
