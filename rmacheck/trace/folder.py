"""A trace's folder and its manifest."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rmacheck.api.dialects.known import BY_NAME, LAYERED
from rmacheck.model.errors import RmacheckError
from rmacheck.trace.format import LOCK, MAGIC, MANIFEST, NEXT, READABLE_VERSIONS, RECORDS_NAME, SYMBOLS, VERSION, Layout

_MARK = "rmacheck trace"


@dataclass(slots=True)
class Manifest:
    calls: list[Layout]  # by call code
    compiler: str
    status: int | None = None  # the launcher's; None until it has ended
    timeout: float | None = None  # set if the job was stopped for it
    moving: list[str] = field(default_factory=list)  # the files of the ranks that still made calls at the timeout
    interrupted: bool = False
    unrecorded: list[str] = field(default_factory=list)  # a notice for each MPI program that escaped the shim
    launcher: str = ""  # the name of the command


def record_files(folder: Path) -> list[Path]:
    """By rank, and then in the order in which the processes of that rank began."""
    matches = filter(None, map(RECORDS_NAME.fullmatch, os.listdir(folder)))
    return [folder / match[0] for match in sorted(matches, key=lambda match: (int(match[1]), int(match[2])))]


def newest_trace(folder: Path) -> Path:
    """The folder itself, unless a job is recording within it, or was when its tracer was killed."""
    return folder / NEXT if os.path.isfile(folder / NEXT / MANIFEST) and record_files(folder / NEXT) else folder


def prepare_folder(folder: Path) -> Path:
    """Where the ranks are to record: in the folder itself, or within it while it holds an older trace."""
    inner = folder / NEXT
    if os.path.lexists(inner):
        if inner.is_symlink() or not inner.is_dir() or not all(map(has_trace_name, inner.iterdir())):
            raise _foreign(inner)
        if newest_trace(folder) == inner:
            adopt_next(folder)
        else:
            discard_next(folder)
    if not record_files(folder):
        _remove_trace(folder)
        return folder
    _trace_files(folder)
    inner.mkdir()
    return inner


def adopt_next(folder: Path) -> None:
    """Put the new trace in the older one's place. The manifests go last, so a killed attempt can be resumed."""
    paths = _trace_files(folder / NEXT)
    if os.path.lexists(folder / MANIFEST):
        _remove_trace(folder)
    for path in paths:
        path.replace(folder / path.name)
    (folder / NEXT).rmdir()


def discard_next(folder: Path) -> None:
    _remove_trace(folder / NEXT)
    (folder / NEXT).rmdir()


def _remove_trace(folder: Path) -> None:
    for path in _trace_files(folder):
        path.unlink()


def _trace_files(folder: Path) -> list[Path]:
    """The manifest is the last. It is an error if any other file has one of their names."""
    paths = [path for path in (*record_files(folder), folder / SYMBOLS, folder / MANIFEST) if os.path.lexists(path)]
    has_trace = _is_ours(folder / MANIFEST)
    for path in paths:
        # A rank that met a full disk leaves an empty file.
        if not (_is_ours(path) or (has_trace and path.is_file() and path.lstat().st_size == 0)):
            raise _foreign(path)
    return paths


def _foreign(path: Path) -> RmacheckError:
    return RmacheckError(f"{path} is not part of a trace; move it, or choose another --trace-dir")


def is_part_of_trace(path: Path) -> bool:
    """Whether it is a file of any trace, or has a name that the trace in its folder uses."""
    path = Path(os.path.realpath(path))
    try:
        return _is_ours(path) or (has_trace_name(path) and _is_ours(path.with_name(MANIFEST)))
    except OSError:
        return False


def has_trace_name(path: Path) -> bool:
    return path.name in (MANIFEST, SYMBOLS, LOCK, NEXT) or bool(RECORDS_NAME.fullmatch(path.name))


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(64).startswith((MAGIC, f'{{"format": "{_MARK}"'.encode()))


def write_document(path: Path, content: dict[str, Any]) -> None:
    """Replace a JSON file of the trace. A full disk leaves the old one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("x", encoding="utf-8") as file:  # never through a link
            file.write(json.dumps({"format": _MARK, "version": VERSION, **content}) + "\n")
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
    if (version := document.pop("version", None)) not in READABLE_VERSIONS:
        raise RmacheckError(f"{path} has format version {version}, not {VERSION} or older; upgrade rmacheck")
    return document


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_document(folder / MANIFEST, asdict(manifest))


def _library_of(call: dict[str, Any]) -> str:
    """The earliest traces have a flag in place of the name."""
    flagged = (dialect.name for dialect in LAYERED if call.get(dialect.stored_flag))
    return BY_NAME[call.get("library") or next(flagged, "MPI")].name


def read_manifest(folder: Path) -> Manifest:
    folder = newest_trace(folder)
    if not os.path.isfile(folder / MANIFEST):
        problem = "holds no trace" if os.path.isdir(folder) else "is not a folder"
        raise RmacheckError(f"{folder} {problem}; name a folder that `rmacheck trace --trace-dir` wrote")
    document = read_document(folder / MANIFEST)
    try:
        calls = [
            Layout(
                str(call["name"]), _library_of(call), tuple(map(str, call["inputs"])), tuple(map(str, call["outputs"]))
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
            list(map(str, document.get("unrecorded", ()))),
            str(document.get("launcher", "")),
        )
    except (KeyError, TypeError, ValueError) as error:
        raise RmacheckError(f"{folder / MANIFEST} is damaged; copy the whole trace again") from error
