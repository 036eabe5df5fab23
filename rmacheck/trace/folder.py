"""A trace's folder and its manifest."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rmacheck.model.errors import RmacheckError
from rmacheck.trace.format import MAGIC, MANIFEST, RECORDS_NAME, SYMBOLS, VERSION, Layout

_MARK = "rmacheck trace"


@dataclass(slots=True)
class Manifest:
    calls: list[Layout]  # by call code
    compiler: str
    status: int | None = None  # the launcher's; None until it has ended
    timeout: float | None = None  # set if the job was stopped for it
    moving: list[str] = field(default_factory=list)  # the files that still grew at the timeout
    interrupted: bool = False


def record_files(folder: Path) -> list[Path]:
    """By rank, and then in the order in which the processes of that rank began."""
    matches = filter(None, map(RECORDS_NAME.fullmatch, os.listdir(folder)))
    return [folder / match[0] for match in sorted(matches, key=lambda match: (int(match[1]), int(match[2])))]


def prepare_folder(folder: Path) -> None:
    """Create the folder, or remove an earlier trace from it. Anything else in it stays."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        paths = [path for path in (folder / MANIFEST, folder / SYMBOLS, *record_files(folder)) if os.path.lexists(path)]
        has_trace = folder / MANIFEST in paths and _is_ours(folder / MANIFEST)
        for path in paths:
            # A rank that met a full disk leaves an empty file.
            if not (_is_ours(path) or (has_trace and path.is_file() and path.stat().st_size == 0)):
                raise RmacheckError(f"{path} is not part of a trace; move it, or choose another --trace-dir")
        for path in paths:
            path.unlink()
    except OSError as error:
        raise RmacheckError(
            f"cannot keep the trace in {folder}: {error.strerror}; choose another --trace-dir"
        ) from error


def is_part_of_trace(path: Path) -> bool:
    """Whether it is a file of any trace, or has a name that the trace in its folder uses."""
    path = Path(os.path.realpath(path))
    try:
        return _is_ours(path) or (_has_our_name(path) and _is_ours(path.with_name(MANIFEST)))
    except OSError:
        return False


def _has_our_name(path: Path) -> bool:
    return path.name in (MANIFEST, SYMBOLS) or bool(RECORDS_NAME.fullmatch(path.name))


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(64).startswith((MAGIC, f'{{"format": "{_MARK}"'.encode()))


def write_document(path: Path, content: dict[str, Any]) -> None:
    """Replace a JSON file of the trace. A full disk leaves the old one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(json.dumps({"format": _MARK, "version": VERSION, **content}) + "\n", encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
    except OSError as error:
        raise RmacheckError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise RmacheckError(f"{path} is damaged or is not rmacheck's; copy the whole trace again") from error
    if not isinstance(document, dict) or document.pop("format", None) != _MARK:
        raise RmacheckError(f"{path} is not rmacheck's; name a folder that `rmacheck trace --trace-dir` wrote")
    if (version := document.pop("version", None)) != VERSION:
        raise RmacheckError(f"{path} has format version {version}, and this rmacheck reads {VERSION}; upgrade rmacheck")
    return document


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_document(folder / MANIFEST, asdict(manifest))


def read_manifest(folder: Path) -> Manifest:
    if not os.path.isfile(folder / MANIFEST):
        problem = "holds no trace" if os.path.isdir(folder) else "is not a folder"
        raise RmacheckError(f"{folder} {problem}; name a folder that `rmacheck trace --trace-dir` wrote")
    document = read_document(folder / MANIFEST)
    try:
        calls = [
            Layout(
                str(call["name"]), call["is_fompi"], tuple(map(str, call["inputs"])), tuple(map(str, call["outputs"]))
            )
            for call in document["calls"]
        ]
        status, timeout = document["status"], document["timeout"]
        return Manifest(
            calls,
            document["compiler"],
            status and int(status),
            timeout and float(timeout),
            list(document["moving"]),
            document["interrupted"],
        )
    except (KeyError, TypeError, ValueError) as error:
        raise RmacheckError(f"{folder / MANIFEST} is damaged; copy the whole trace again") from error
