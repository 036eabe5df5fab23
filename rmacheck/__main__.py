"""`python -m rmacheck`, which equals `rmacheck`."""

import sys

from rmacheck.cli.entry import run

sys.exit(run())
