"""Follows a rank's datatype handles."""

from __future__ import annotations

from collections.abc import Mapping

from rmacheck.api.type_constructors import NotKnownError, TypeArguments, constructed_layout
from rmacheck.model.datatypes import PREDEFINED, Datatype
from rmacheck.model.handles import HandleState, TypeUse
from rmacheck.trace.format import State
from rmacheck.trace.reader.call import Call, OnReturn
from rmacheck.trace.records import Fields

_UNKNOWN = TypeUse(None)
_PREDEFINED = {name: TypeUse(layout) for name, layout in PREDEFINED.items()}


class Datatypes:
    def __init__(self, constants: Mapping[str, int]) -> None:
        self._constants = constants
        self._predefined = {constants[name]: use for name, use in reversed(_PREDEFINED.items()) if name in constants}
        self._predefined[constants["DATATYPE_NULL"]] = TypeUse(None, HandleState.NULL)
        self._derived: dict[int, TypeUse] = {}
        self._sees_all = True

    def use(self, handle: int) -> TypeUse:
        return self._predefined.get(handle) or self._derived.get(handle, _UNKNOWN)

    def lose_sight(self) -> None:
        """The program got handles that no constructor made: from now on, a freed one may have a live twin."""
        self._sees_all = False
        self._derived = {handle: use for handle, use in self._derived.items() if use.state is not HandleState.FREED}

    def translate(self, call: Call) -> OnReturn:
        site, arguments = call.origin["site"], call.arguments
        if call.state != State.RETURNED:
            return None
        if call.spec.name in ("Type_commit", "Type_free"):
            old = self._derived.pop(arguments["datatype"], None)
            if old and call.spec.name == "Type_commit":
                self._derived[arguments["datatype"]] = TypeUse(old.layout)
            elif old and self._sees_all:
                self._derived[arguments["datatype"]] = TypeUse(old.layout, HandleState.FREED, site)
            return None
        is_committed = call.spec.name == "Type_dup" and self.use(arguments["oldtype"]).state is HandleState.VALID
        layout = constructed_layout(call.spec.base, _Arguments(arguments, self._constants, self))
        use = TypeUse(layout) if is_committed else TypeUse(layout, HandleState.UNCOMMITTED, site)
        return lambda results: self._derived.update({results["newtype"]: use})


class _Arguments(TypeArguments):
    def __init__(self, fields: Fields, constants: Mapping[str, int], handles: Datatypes) -> None:
        self._fields, self.constants, self._handles = fields, constants, handles

    def takes(self, role: str) -> bool:
        return role in self._fields

    def integer(self, role: str) -> int:
        return int(self._fields[role])

    def array(self, role: str) -> list[int]:
        if self._fields[role] is None:
            raise NotKnownError
        return list(self._fields[role])

    def find_layout(self, handle: int) -> Datatype | None:
        return self._handles.use(handle).layout
