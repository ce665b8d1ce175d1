"""`python -m panelwise`."""

import sys

from panelwise.cli import main

if __name__ == "__main__":
    sys.exit(main())
