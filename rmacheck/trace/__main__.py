"""`python -m rmacheck.trace` is `rmacheck trace`."""

import sys

from rmacheck.cli.entry import run

sys.exit(run(["trace", *sys.argv[1:]]))
