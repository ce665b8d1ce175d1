"""Plain text for people at a terminal."""

import sys
import textwrap
from collections.abc import Iterable, Sequence

SIMULATED = "These results come from simulated answers. They describe no real panel."

_WIDTH = 100


def number(value: float | None, digits: int = 3) -> str:
    """A weight per gram is tiny, and must not read as zero."""
    if value is None:
        return ""
    return f"{value:.2g}" if 0 < abs(value) < 5 * 10**-digits else f"{value:.{digits}f}"


def percent(share: float | None, digits: int = 1) -> str:
    return "" if share is None else f"{share:.{digits}%}"


def say(text: str = "") -> None:
    """A paragraph."""
    print(textwrap.fill(_printable(text), _WIDTH))


def warn(text: str) -> None:
    """What a person must know, also when the result goes to a file."""
    print(textwrap.fill(f"Note: {_printable(text)}", _WIDTH), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers to the right and text to the left. Columns that are empty are left out."""
    body = [["" if cell is None else _printable(str(cell)) for cell in row] for row in rows]
    columns = []
    for name, *cells in zip(map(_printable, header), *body, strict=True):
        if any(cells):
            numeric = all(cell.lstrip("-+<")[:1].isdigit() for cell in cells if cell)
            width = max(map(len, (name, *cells)))
            columns.append(
                [(str.rjust if numeric else str.ljust)(c, width) for c in (name, *cells)]
            )
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())
    print()


def _printable(text: str) -> str:
    """Users' text cannot steer the terminal, and a sign that it lacks keeps its meaning."""
    if not (sys.stdout.encoding or "utf").lower().startswith("utf"):
        text = text.translate(str.maketrans({"≥": ">=", "≤": "<=", "−": "-", "\xa0": " "}))
    return "".join(c if c.isprintable() else " " for c in text)


def show_progress(share: float) -> None:
    if sys.stderr.isatty():
        print("\r    \r" if share >= 1 else f"\r{share:4.0%}", end="", file=sys.stderr, flush=True)
