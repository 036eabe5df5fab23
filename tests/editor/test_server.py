"""The server, through the client of pygls."""

import asyncio
import sys

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from tests.support.command import FAULTY, REPAIRED, write_files

PATIENCE = 60


class Editor:
    def __init__(self):
        self.client, self.published, self.version = LanguageClient("test", "1"), asyncio.Queue(), 0

        @self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def receive(parameters):
            self.published.put_nowait(parameters)

    def open(self, path, text):
        self.client.text_document_did_open(
            lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(path.as_uri(), "", 0, text))
        )

    def type(self, path, text):
        self.version += 1
        document = lsp.VersionedTextDocumentIdentifier(self.version, path.as_uri())
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    async def diagnostics(self):
        return list((await self.published.get()).diagnostics)


def in_editor(session):
    async def run():
        editor = Editor()
        await editor.client.start_io(sys.executable, "-m", "rmacheck", "server")
        try:
            await editor.client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
            await asyncio.wait_for(session(editor), PATIENCE)
        finally:
            await editor.client.shutdown_async(None)
            editor.client.exit(None)
            await editor.client.stop()

    asyncio.run(run())


def test_a_finding_is_shown_explained_and_repaired(here):
    path, text = here / "new file.py", FAULTY.replace("win.Put", "'\U0001f600'; win.Put")
    document = lsp.TextDocumentIdentifier(path.as_uri())

    async def session(editor):
        editor.open(path, text)
        (found,) = await editor.diagnostics()
        assert (found.code, found.range.start) == ("no-sync", lsp.Position(2, 6))
        hover = await editor.client.text_document_hover_async(lsp.HoverParams(document, found.range.start))
        assert "## Repaired" in hover.contents.value
        editor.type(path, FAULTY)
        (found,) = await editor.diagnostics()
        request = lsp.CodeActionParams(document, found.range, lsp.CodeActionContext([found]))
        (action,) = await editor.client.text_document_code_action_async(request)
        lines = FAULTY.splitlines(keepends=True)
        for edit in reversed(action.edit.changes[path.as_uri()]):
            lines[edit.range.start.line : edit.range.end.line] = [edit.new_text]
        editor.type(path, "".join(lines))
        assert await editor.diagnostics() == []

    in_editor(session)
    assert not path.exists()


def test_a_newer_edit_takes_the_place_of_an_older(here):
    async def session(editor):
        editor.open(here / "a.py", FAULTY)
        for text in (FAULTY + "\n", REPAIRED):
            editor.type(here / "a.py", text)
        published = await editor.published.get()
        assert (published.version, list(published.diagnostics)) == (2, [])

    in_editor(session)


def test_a_caller_shows_a_fault_of_its_callee_and_what_was_not_checked(here):
    caller = "from lib import send\n" + FAULTY.replace('win.Put(b"ready", 0)', "send(win)")
    write_files(here, {"rmacheck.toml": "", "lib.py": "def send(win):\n    win.Put(b'ready', 0)\n", "a.py": ""})

    async def session(editor):
        editor.open(here / "a.py", caller)
        (found,) = await editor.diagnostics()
        assert found.range.start.line == 3
        assert found.related_information[0].location.uri == (here / "lib.py").as_uri()
        editor.type(here / "a.py", FAULTY + "def (")
        assert await editor.diagnostics() == []
        assert {each.code for each in await editor.diagnostics()} == {"unchecked"}
        (here / "rmacheck.toml").write_text("stric = true")
        editor.client.text_document_did_save(
            lsp.DidSaveTextDocumentParams(lsp.TextDocumentIdentifier((here / "a.py").as_uri()))
        )
        (found,) = await editor.diagnostics()
        assert "unknown setting `stric`" in found.message

    in_editor(session)
