"""`python -m rmacheck.trace` is `rmacheck trace`."""

import sys

from rmacheck.cli.main import main

sys.exit(main(["trace", *sys.argv[1:]]))
