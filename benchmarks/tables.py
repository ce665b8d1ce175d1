"""Markdown tables, printed a row at a time."""


def print_table(header, rows):
    """A cell that is not text is a share of 1, and is printed as a percentage."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (cell if isinstance(cell, str) else f"{100 * cell:.1f}%" for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
