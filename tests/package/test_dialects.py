"""No code outside the dialects names a library other than MPI."""

import re
from pathlib import Path

import rmacheck

PACKAGE = Path(rmacheck.__file__).parent
ERROR_CODES = re.compile(r'(?i)fompi[_ ]?(code|constant)|catalogue\.fompi|"fompi"')


def test_libraries_are_named_only_by_their_dialects_and_error_codes():
    own = PACKAGE / "api" / "dialects"
    paths = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".c", ".h", ".hpp")]
    others = [path for path in paths if own not in path.parents and path != PACKAGE / "catalogue" / "fompi.py"]
    assert len(others) > 100
    naming = [
        str(path.relative_to(PACKAGE))
        for path in others
        if re.search(r"(?i)fompi|shmem|\bosh(cc|run)|\|fo\)", ERROR_CODES.sub("", path.read_text(encoding="utf-8")))
    ]
    assert naming == []
