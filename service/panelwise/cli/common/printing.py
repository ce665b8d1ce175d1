"""Plain text for people at a terminal."""

import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence

from panelwise.presentation.reports.content import MISSING, Block, Facts, Paragraph, Table

_WIDTH = 100
_NARROWEST = 30
_IN_ASCII = {"≥": ">=", "≤": "<=", "–": "-", "×": "x", "²": "2", "†": "*"}
_IN_ASCII |= {"α": "alpha", "λ": "lambda", "ρ": "rho", "χ": "chi"} | dict.fromkeys("“”‘’", "'")


def say(text: str = "") -> None:
    """A paragraph."""
    print(textwrap.fill(_printable(text), _WIDTH))


def warn(text: str, _: Callable[[str], str] = str) -> None:
    """What a person must know, also when the result goes to a file. `_` translates."""
    print(textwrap.fill(_("Note: {text}").format(text=_printable(text)), _WIDTH), file=sys.stderr)


def warn_if_simulated(simulated: bool) -> None:
    from panelwise_analysis.models.notes import Note

    if simulated:
        warn(Note.of("simulated.answers").text)


def show(*blocks: Block) -> None:
    """The blocks of pages and reports, but for figures and tables without rows."""
    for block in blocks:
        match block:
            case Paragraph(text):
                print()
                say(text)
            case Facts(pairs):
                print_table(["", ""], pairs)
            case Table(title, columns, rows, numeric, note) if rows:
                print()
                say(title)
                print_table(columns, rows, numeric)
                if note:
                    say(note)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], numeric: Sequence[int] | None = None
) -> None:
    """Numbers to the right and text to the left. Columns that are empty are left out."""
    body = [["" if cell is None else _printable(str(cell)) for cell in row] for row in rows]
    columns = []
    for n, (name, *cells) in enumerate(zip(map(_printable, header), *body, strict=True)):
        if filled := {*cells} - {"", MISSING}:
            digits = all(cell.lstrip("-+<>")[:1].isdigit() for cell in filled)
            align = str.rjust if (digits if numeric is None else n in numeric) else str.ljust
            width = max(map(len, (name, *cells)))
            columns.append([align(cell, width) for cell in (name, *cells)])
    for *first, last in zip(*columns, strict=True):
        start = "".join(f"{cell}  " for cell in first)
        room = _WIDTH - len(start)
        lines = textwrap.wrap(last, room) if room >= _NARROWEST else [last]
        print((start + f"\n{' ' * len(start)}".join(lines)).rstrip())


def _printable(text: str) -> str:
    """Users' text cannot steer the terminal, and a sign that it lacks keeps its meaning."""
    if not (sys.stdout.encoding or "utf").lower().startswith("utf"):
        text = text.translate(str.maketrans(_IN_ASCII))
    return "".join(c if c.isprintable() else " " for c in text.replace("−", "-"))


def show_progress(share: float) -> None:
    if sys.stderr.isatty():
        print("\r    \r" if share >= 1 else f"\r{share:4.0%}", end="", file=sys.stderr, flush=True)
