"""Options that take a number of bytes."""

from __future__ import annotations

import argparse
import re

from rmacheck.cli.parser import checked

_SMALLEST = 16 << 10


def size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,12})([KMG]?)(?:i?B)?", text, re.IGNORECASE)
    count = int(match[1]) << {"": 0, "K": 10, "M": 20, "G": 30}[match[2].upper()] if match else 0
    if count < _SMALLEST:
        raise ValueError(f"`{text}` is not a size of 16K or more, such as 500M or 2G")
    return count


def add_memory_option(parser: argparse.ArgumentParser) -> None:
    help_text = "check no more of a job than fits into this; default: half of the machine's memory"
    parser.add_argument("--max-memory", metavar="SIZE", type=checked(size), help=help_text)
