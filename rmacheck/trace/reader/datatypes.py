"""Follows a rank's datatype handles."""

from __future__ import annotations

from collections.abc import Mapping

from rmacheck.model import datatypes
from rmacheck.model.datatypes import PREDEFINED, Datatype, Distribution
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
        layout = self._layout(call.spec.base, arguments)
        use = TypeUse(layout) if is_committed else TypeUse(layout, HandleState.UNCOMMITTED, site)
        return lambda results: self._derived.update({results["newtype"]: use})

    def _layout(self, name: str, given: Fields) -> Datatype | None:
        if None in given.values():
            return None
        if name == "Type_create_struct":
            members = [layout for handle in given["types"] if (layout := self.use(handle).layout)]
            is_known = len(members) == len(given["types"])
            return datatypes.struct(given["lengths"], given["displacements"], members) if is_known else None
        old = self.use(given["oldtype"]).layout
        if old is None:
            return None
        is_fortran_order = given.get("order") == self._constants["ORDER_FORTRAN"]
        match name:
            case "Type_contiguous":
                return datatypes.contiguous(given["count"], old)
            case "Type_vector" | "Type_create_hvector":
                strided = datatypes.vector if name == "Type_vector" else datatypes.hvector
                return strided(given["count"], given["length"], given["stride"], old)
            case "Type_create_subarray":
                return datatypes.subarray(given["sizes"], given["subsizes"], given["starts"], is_fortran_order, old)
            case "Type_create_darray":
                kinds = {self._constants[f"DISTRIBUTE_{kind.name}"]: kind for kind in Distribution}
                distributions = [kinds[each] for each in given["distributions"]]
                default = self._constants["DISTRIBUTE_DFLT_DARG"]
                dargs = [None if each == default else each for each in given["lengths"]]
                rank, sizes, grid = given["rank"], given["sizes"], given["grid"]
                return datatypes.darray(rank, sizes, distributions, dargs, grid, is_fortran_order, old)
            case "Type_create_resized":
                return datatypes.resized(old, given["lb"], given["extent"])
            case "Type_dup":
                return datatypes.contiguous(1, old)
        blocks = datatypes.hindexed if "hindexed" in name else datatypes.indexed
        lengths = given["lengths"] if "lengths" in given else [given["length"]] * given["count"]
        return blocks(lengths, given["displacements"], old)
