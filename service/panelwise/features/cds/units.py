"""Convert between UCUM units, only where that needs no knowledge of what was measured.

General converters also turn mmol/mol into % and mEq into mmol, which is wrong for HbA1c and for
calcium. Here nothing cancels, and such pairs are refused.
"""

import re
from fractions import Fraction

_PREFIXES = {"k": 3, "h": 2, "": 0, "d": -1, "c": -2, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}
# Each unit's kind, and its size in that kind's base.
_METRIC = {
    **{name: (name, "1") for name in ("g", "m", "L", "mol", "eq", "osm", "s", "Pa", "U", "[iU]")},
    "l": ("L", "1"),
    "[IU]": ("[iU]", "1"),
    "bar": ("Pa", "100000"),
    "m[Hg]": ("Pa", "133322.387415"),
    "m[H2O]": ("Pa", "9806.65"),
}
_OTHER = {
    "min": ("s", "60"),
    "h": ("s", "3600"),
    "d": ("s", "86400"),
    "wk": ("s", "604800"),
    "mo": ("s", "2629800"),
    "a": ("s", "31557600"),
    "[lb_av]": ("g", "453.59237"),
    "[oz_av]": ("g", "28.349523125"),
    "[in_i]": ("m", "0.0254"),
    "[ft_i]": ("m", "0.3048"),
    "mm3": ("L", "0.000001"),
    "1": ("", "1"),
}
_UNITS = {name: (kind, Fraction(size)) for name, (kind, size) in _OTHER.items()} | {
    prefix + name: (kind, Fraction(size) * Fraction(10) ** power)
    for name, (kind, size) in _METRIC.items()
    for prefix, power in _PREFIXES.items()
}
_UNITS |= {f"10{sign}{n}": ("", Fraction(10**n)) for sign in "*^" for n in range(16)}
# Kelvin is size × (value + offset).
_TEMPERATURES = {"K": (1.0, 0.0), "Cel": (1.0, 273.15), "[degF]": (5 / 9, 459.67)}
_TERM = re.compile(r"([./])([^./{}]*)(\{[^{}]*\})?")
_MOST_CHARACTERS = 60


def convert(value: float, given: str, wanted: str) -> float | None:
    """The value in the wanted unit, or None. Rounded, so that 0.65 kg is the level 650 g."""
    if given == wanted:
        return value
    if given in _TEMPERATURES and wanted in _TEMPERATURES:
        (size, offset), (new_size, new_offset) = _TEMPERATURES[given], _TEMPERATURES[wanted]
        return round((value + offset) * size / new_size - new_offset, 9)
    old, new = _measure(given), _measure(wanted)
    if old is None or new is None or old[0] != new[0]:
        return None
    return float(f"{value * float(old[1] / new[1]):.12g}")


def _measure(unit: str) -> tuple[list[tuple[str, int]], Fraction] | None:
    """The kinds in a unit with their powers, and its size."""
    text = unit if unit.startswith("/") else f".{unit}"
    terms = _TERM.findall(text[:_MOST_CHARACTERS])
    if "".join(map("".join, terms)) != text:
        return None
    kinds, size = [], Fraction(1)
    for operator, name, annotation in terms:
        power = -1 if operator == "/" else 1
        if name not in _UNITS and name[-1:] in ("2", "3"):
            name, power = name[:-1], power * int(name[-1])
        if (known := _UNITS.get(name or ("1" if annotation else ""))) is None:
            return None
        # `{beats}/min` only names what is counted, but `mL/min/{1.73_m2}` is another quantity.
        if kind := known[0] + (annotation if name or power < 0 else ""):
            kinds.append((kind, power))
        size *= known[1] ** power
    return sorted(kinds), size
