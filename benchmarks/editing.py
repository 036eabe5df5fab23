"""How long the language server takes to answer an edit."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

_EDITS = 3
_PATIENCE = 120  # seconds


def edited(text: str) -> str:
    """With a change to the first condition. All lines move too."""
    return "\n" + re.sub(r"(?<=> )\d+", lambda limit: str(int(limit[0]) + 1), text, count=1)


def seconds_to_answer(command: Sequence[str], environment: Mapping[str, str], path: Path) -> float:
    return asyncio.run(_session(command, environment, path))


async def _session(command: Sequence[str], environment: Mapping[str, str], path: Path) -> float:
    client, uri, text = LanguageClient("benchmark", "1"), path.as_uri(), path.read_text()
    versions: asyncio.Queue[int | None] = asyncio.Queue()

    @client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def receive(parameters: lsp.PublishDiagnosticsParams) -> None:
        versions.put_nowait(parameters.version)

    await client.start_io(*command, env=environment)
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "", 0, text)))
    await asyncio.wait_for(versions.get(), _PATIENCE)
    times = []
    for version in range(1, _EDITS + 1):
        change, start = lsp.TextDocumentContentChangeWholeDocument(text := edited(text)), time.perf_counter()
        document = lsp.VersionedTextDocumentIdentifier(version, uri)
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        while await versions.get() != version:
            pass
        times.append(time.perf_counter() - start)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]
    return min(times)
