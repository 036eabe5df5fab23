"""Answers an editor's notifications and requests."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from rmacheck import __version__
from rmacheck.catalogue.pages import pages
from rmacheck.editor import messages
from rmacheck.editor.processes import in_process
from rmacheck.frontends.sources import NOTEBOOK
from rmacheck.jobs.edits import Offer, check_text, offers_for
from rmacheck.jobs.fix import REPAIRABLE
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Finding

_PAUSE_IN_TYPING = 0.1  # seconds


@dataclass(slots=True)
class _Check:
    """Of one version of a file."""

    task: asyncio.Task[None] | None = None
    findings: list[Finding] = field(default_factory=list)
    offers: dict[Finding, asyncio.Task[list[Offer]]] = field(default_factory=dict)

    def cancel(self) -> None:
        for task in filter(None, (self.task, *self.offers.values())):
            task.cancel()


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__(messages.SOURCE, __version__)
        self.checks: dict[str, _Check] = {}  # by URI

    def check(self, uri: str, pause: float = 0) -> None:
        """In place of a check of the file that is still under way."""
        self.forget(uri)
        if uri.startswith("file:") and not uri.endswith(NOTEBOOK):
            check = self.checks[uri] = _Check()
            check.task = asyncio.create_task(self._check(self.workspace.get_text_document(uri), check, pause))

    def forget(self, uri: str) -> None:
        if check := self.checks.pop(uri, None):
            check.cancel()

    def findings_in(self, document: TextDocument, lines: range) -> Iterator[tuple[Finding, lsp.Diagnostic]]:
        for finding in self.checks[document.uri].findings if document.uri in self.checks else ():
            if (place := messages.place_in(document, finding)) and place.line - 1 in lines:
                yield finding, messages.diagnostic(document, finding, place)

    async def offers(self, document: TextDocument, finding: Finding) -> list[Offer]:
        """Editors ask whenever the cursor moves, so each answer is kept."""
        if (check := self.checks.get(document.uri)) is None or not (finding.edits or finding.rule == REPAIRABLE):
            return []
        if finding not in check.offers:
            job = partial(offers_for, document.path, self._contents(), [finding])
            check.offers[finding] = asyncio.create_task(in_process(job))
        await asyncio.wait([task := check.offers[finding]])
        return [] if task.cancelled() or task.exception() else task.result()

    async def _check(self, document: TextDocument, check: _Check, pause: float) -> None:
        """The file alone comes first, since running all its callers may take much longer."""
        await asyncio.sleep(pause)
        published = None
        for is_quick in (True, False):
            try:
                report = await in_process(partial(check_text, document.path, self._contents(), is_quick))
            except RmacheckError as error:
                found = [messages.failure(str(error))]
            else:
                # What only callers can decide would flicker.
                report = replace(report, undecided=[], skipped=[]) if is_quick else report
                check.findings, found = report.findings, list(messages.diagnostics(document, report))
            if found != published:
                self.text_document_publish_diagnostics(
                    lsp.PublishDiagnosticsParams(document.uri, published := found, document.version)
                )

    def _contents(self) -> dict[str, bytes]:
        documents = map(self.workspace.get_text_document, self.checks)
        return {each.path: each.source.encode(errors="replace") for each in documents}


_server = Server()


@_server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _opened(server: Server, parameters: lsp.DidOpenTextDocumentParams) -> None:
    server.check(parameters.text_document.uri)


@_server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(server: Server, parameters: lsp.DidChangeTextDocumentParams) -> None:
    server.check(parameters.text_document.uri, _PAUSE_IN_TYPING)


@_server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def _saved(server: Server, parameters: lsp.DidSaveTextDocumentParams) -> None:
    """The other open files may call this one."""
    for uri in list(server.checks):
        server.check(uri)


@_server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(server: Server, parameters: lsp.DidCloseTextDocumentParams) -> None:
    server.forget(parameters.text_document.uri)
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(parameters.text_document.uri, []))


@_server.feature(lsp.SHUTDOWN)
def _shut_down(server: Server, parameters: None) -> None:
    for uri in list(server.checks):
        server.forget(uri)


@_server.feature(lsp.TEXT_DOCUMENT_HOVER)
def _hover(server: Server, parameters: lsp.HoverParams) -> lsp.Hover | None:
    document, line = server.workspace.get_text_document(parameters.text_document.uri), parameters.position.line
    rules = dict.fromkeys(finding.rule for finding, _ in server.findings_in(document, range(line, line + 1)))
    text = "\n\n".join(pages()[rule].markdown for rule in rules)
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text)) if text else None


@_server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(code_action_kinds=[lsp.CodeActionKind.QuickFix]))
async def _actions(server: Server, parameters: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    document = server.workspace.get_text_document(parameters.text_document.uri)
    lines, actions = range(parameters.range.start.line, parameters.range.end.line + 1), []
    for finding, diagnostic in list(server.findings_in(document, lines)):
        for offer in await server.offers(document, finding):
            if offer.path == document.path:
                edits = messages.text_edits(document.source, offer.content.decode(errors="replace"))
                title = "widen this file's narrow arguments" if offer.is_certain else finding.help.partition(", or ")[0]
                action = lsp.CodeAction(
                    f"rmacheck: {title}", lsp.CodeActionKind.QuickFix, [diagnostic], offer.is_certain
                )
                action.edit = lsp.WorkspaceEdit({document.uri: edits})
                actions.append(action)
    return actions


def serve() -> None:
    _server.start_io()
