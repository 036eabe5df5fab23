"""`python -m rmacheck`, which equals `rmacheck`."""

import sys

from rmacheck.cli.main import main

sys.exit(main())
