"""``python -m lrid``: the command line."""

import sys

from lrid._cli import main

if __name__ == "__main__":
    sys.exit(main())
