"""Markdown tables, printed a row at a time."""


def print_table(header, rows):
    """A cell that is not text is a share of 1, and is printed as a percentage."""
    print_header(*header)
    for row in rows:
        print_row(*(cell if isinstance(cell, str) else f"{100 * cell:.1f}%" for cell in row))


def print_header(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
