"""A folder of JSON entries. Whatever goes wrong with it, an entry is either whole and current, or missing."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import suppress
from hashlib import blake2b
from typing import Any

UNUSED_DAYS = 30  # an entry is removed after these

_OWN_NAME = re.compile(r"[0-9a-f]{32}\.(?:entry|draft)")
_MARKS = {
    ".gitignore": "# Made by rmacheck. This folder may be deleted at any time.\n*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",  # backup tools pass such folders over
}


def digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


class Store:
    """An entry is a line with a checksum, then its content. The checksum also covers the key and the `stamp`."""

    def __init__(self, folder: str, stamp: str) -> None:
        self._folder = folder
        self._stamp = stamp
        self._is_prepared = False

    def read(self, key: str) -> Any:
        """None if there is no such entry."""
        path = self._path(key)
        with suppress(OSError, ValueError):
            if os.path.isfile(path):
                with open(path, encoding="ascii") as file:
                    checksum, _, content = file.read().partition("\n")
                if checksum == self._checksum(key, content):
                    with suppress(OSError):
                        os.utime(path)
                    return json.loads(content)
        return None

    def write(self, key: str, value: object) -> None:
        content = json.dumps(value, separators=(",", ":"))
        draft = os.path.join(self._folder, f"{os.urandom(16).hex()}.draft")
        try:
            self._prepare()
            with open(draft, "x", encoding="ascii") as file:
                file.write(f"{self._checksum(key, content)}\n{content}")
            os.replace(draft, self._path(key))
        except OSError:
            with suppress(OSError):
                os.unlink(draft)

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, f"{digest(key)}.entry")

    def _checksum(self, key: str, content: str) -> str:
        return digest(f"{self._stamp}\n{key}\n{content}")

    def _prepare(self) -> None:
        if self._is_prepared:
            return
        self._is_prepared = True
        os.makedirs(self._folder, exist_ok=True)
        names = os.listdir(self._folder)
        own = list(filter(_OWN_NAME.fullmatch, names))
        if set(names) <= {*own, *_MARKS}:  # a folder that holds anything else must stay visible to git
            for name, text in _MARKS.items():
                with suppress(FileExistsError), open(os.path.join(self._folder, name), "x") as file:
                    file.write(text)
        oldest = time.time() - UNUSED_DAYS * 24 * 3600
        for path in (os.path.join(self._folder, name) for name in own):
            with suppress(OSError):
                if os.path.getmtime(path) < oldest:
                    os.unlink(path)
