"""Keeps resolved sites in the trace, so that a report needs no binary."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.model.location import Location
from rmacheck.trace.folder import read_document, write_document
from rmacheck.trace.format import SYMBOLS, Layout
from rmacheck.trace.records import CallPath, RecordFile
from rmacheck.trace.symbols.resolver import Loaded, Place, Use, resolve
from rmacheck.trace.symbols.versions import Versions


def uses_in(files: Iterable[RecordFile], calls: Sequence[Layout]) -> set[Use]:
    return {
        Use("" if code is None else calls[code].name, file.sites[site][1])
        for file in files
        for site, code in file.uses()
        if site in file.sites and (code or 0) < len(calls)
    }


def store_places(folder: Path, uses: set[Use], files: Iterable[RecordFile]) -> None:
    versions = Versions()
    entries = [
        {"call": use.call, **use.path._asdict(), **place._asdict(), "locations": list(map(list, place.locations))}
        for use, place in sorted(resolve(uses, Loaded.by(files), versions).items())
    ]
    with contextlib.suppress(OSError):  # on a full disk, each report looks them up again
        write_document(folder / SYMBOLS, {"sites": entries, **asdict(versions)})


def load_places(folder: Path, uses: set[Use], files: Iterable[RecordFile]) -> tuple[dict[Use, Place], Versions]:
    """What is not stored, as when the tracer itself was killed, is looked up now."""
    places, versions = {}, Versions()
    with contextlib.suppress(RmacheckError, KeyError, TypeError, ValueError):
        document = read_document(folder / SYMBOLS)
        for name in asdict(versions):
            setattr(versions, name, {str(path): str(text) for path, text in dict(document.get(name, {})).items()})
        for entry in document["sites"]:
            path = CallPath(entry["language"], tuple((name, offset) for name, offset in entry["frames"]))
            locations = tuple(
                Location(str(file), int(line), int(column), str(function))
                for file, line, column, function in entry["locations"]
            )
            texts = {role: str(text) for role, text in dict(entry["texts"]).items()}
            places[Use(entry["call"], path)] = Place(
                locations, str(entry["written_as"]), texts, str(entry.get("uninstrumented", ""))
            )
    if missing := uses - places.keys():
        places |= resolve(missing, Loaded.by(files), versions)
    return places, versions
