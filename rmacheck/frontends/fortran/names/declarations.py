"""Reads the declarations of one scope. Kinds, bounds and initial values stay text until they are needed."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from rmacheck.frontends.fortran.source.preprocessor import UNSEEN_INCLUDE
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.frontends.fortran.syntax.text import ASSIGNMENT, TYPE_SPEC, Form, first_form, split, squeezed, words


@dataclass(eq=False, slots=True)
class Symbol:
    """A variable, named constant, component, binding, or procedure that is declared by a statement."""

    name: str  # as written
    scope: Scope
    statement: Statement
    type_spec: str = ""  # empty if the implicit rules apply
    shape: list[str] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)  # each with what its parentheses hold
    initializer: str = ""  # for a binding, its procedure

    def has(self, *attributes: str) -> bool:
        return bool(self.attributes) and not self.attributes.keys().isdisjoint(attributes)

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def intent(self) -> str:
        return "in" if self.has("value") else squeezed(self.attributes.get("intent", ""))

    @property
    def is_dynamic(self) -> bool:
        given = self.attributes
        return ("allocatable" in given or "pointer" in given) and "procedure" not in given

    @property
    def is_assumed_shape(self) -> bool:
        return bool(self.shape) and self.shape[0].endswith((":", "..")) and not self.is_dynamic


@dataclass(eq=False)
class Generic:
    scope: Scope
    specifics: list[str] = field(default_factory=list)
    extended: list[Generic] = field(default_factory=list)  # those of the same name from other modules

    def parts(self) -> list[Generic]:
        """Each once, however many chains of modules lead to it."""
        parts = [self]
        for part in parts:
            parts += [each for each in part.extended if each not in parts]
        return parts


@dataclass(frozen=True)
class Use:
    module: str
    renames: dict[str, str]  # from the local name to the module's
    is_only: bool


_ENTITY = Form(r"([\w$]+) (?:<>)? (?:\[~*\])? (?:\* (\d+|\(~*\)))? (?:=>? (.+)|/(.*)/)?")
_ATTRIBUTE = Form(r"(\w+) (?:<>)?")
_IMPLICIT_RULE = Form(r"(.*)<>")
_TYPE_PREFIX = Form(rf".*?({TYPE_SPEC}).*")
_REPEAT = Form(r"(\w+) \* (.+)")
_MAY_DECLARE = re.compile(
    "integer|real|complex|logical|character|byte|double|type|class|procedure|generic|final|use|import|implicit|"
    "parameter|common|data|equivalence|enum|end\\s*enum|pointer|dimension|allocatable|target|save|optional|value|"
    f"volatile|asynchronous|contiguous|external|intrinsic|intent|protected|bind|public|private|sequence|contains|"
    f"namelist|format|{UNSEEN_INCLUDE}",
    re.IGNORECASE,
)


def may_declare(statement: str) -> bool:
    return _MAY_DECLARE.match(statement) is not None


class Declarations:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.symbols: dict[str, Symbol] = {}
        self.generics: dict[str, Generic] = {}
        self.procedures = {child.name: child for child in scope.procedures}
        self.types = {child.name: child for child in scope.children if child.kind is ScopeKind.TYPE}
        self.uses: list[Use] = []
        self.commons: dict[str, list[Symbol]] = {}
        self.namelists: dict[str, list[str]] = {}
        self.implicit_types: dict[str, str] = {}  # by first letter; the empty string for `implicit none`
        self.access: dict[str, bool] = {}  # whether a name is public; the empty name gives the default
        self.finalizers: list[str] = []
        self.saves_all = False
        self.is_incomplete = False  # some declarations could not be seen
        self.body: list[Statement] = []
        self._statement = scope.head
        self._next_enumerator = "0"
        self._read_head()
        for self._statement in scope.statements:
            if not self._read(self._statement.text):
                self.body.append(self._statement)
        for interface in (child for child in scope.children if child.kind is ScopeKind.INTERFACE):
            self._read_interface(interface)

    def symbol(self, name: str) -> Symbol:
        if (key := name.lower()) not in self.symbols:
            self.symbols[key] = Symbol(name, self.scope, self._statement)
        return self.symbols[key]

    def is_public(self, name: str) -> bool:
        return self.access.get(name, self.access.get("", True))

    def _read_head(self) -> None:
        for procedure in (self.scope, *self.scope.entries):
            for name in procedure.dummies:
                self.symbol(name).attributes["dummy"] = ""
            if procedure.result:
                result = self.symbol(procedure.result)
                result.attributes["result"] = ""
                result.type_spec = typed[1] if (typed := _TYPE_PREFIX(procedure.prefix)) else result.type_spec
        for name, definition in self.types.items():
            if access := words(definition.prefix) & {"public", "private"}:
                self.access[name] = "public" in access

    def _read_interface(self, interface: Scope) -> None:
        bodies = {child.name: child for child in interface.children if child.kind in PROCEDURES}
        self.procedures = bodies | self.procedures
        for name in bodies.keys() & self.scope.dummies:
            self.symbol(name).attributes["procedure"] = name
        if interface.name:
            listed = (re.split(r"procedure\b[\s:]*", each.text.lower())[-1] for each in interface.statements)
            generic = self.generics.setdefault(interface.name, Generic(self.scope))
            generic.specifics += [*bodies, *(name for names in listed for name in split(names))]

    def _read(self, text: str) -> bool:
        """Whether the statement is no executable one."""
        if not may_declare(text) or ASSIGNMENT(text):
            return False
        if text == UNSEEN_INCLUDE:
            self.is_incomplete = True
            return not self.body
        if found := first_form(_READERS, text):
            reader, groups = found
            reader(self, *groups)
        return found is not None

    def _entities(self, type_spec: str, attributes: str, entities: str) -> list[Symbol]:
        given = {each[1].lower(): each[2] for each in map(_ATTRIBUTE, split(attributes)) if each}
        symbols = []
        for text in _split_entities(entities):
            if not (entity := _ENTITY(text)):
                self.is_incomplete = True
                continue
            symbols.append(symbol := self.symbol(entity[1]))
            if type_spec:
                symbol.name, symbol.statement = entity[1], self._statement
                symbol.type_spec = f"{re.split(r'[*(]', type_spec)[0]}*{entity[3]}" if entity[3] else type_spec
            symbol.attributes |= given
            symbol.shape = split(entity[2] or given.get("dimension", "")) or symbol.shape
            symbol.initializer = entity[4] or symbol.initializer
            if entity[5]:
                self._data(f"{entity[1]}/{entity[5]}/")
            if "public" in given or "private" in given:
                self.access[symbol.key] = "public" in given
        return symbols

    def _typed(self, type_spec: str, attributes: str, entities: str) -> None:
        self._entities(type_spec, attributes, entities)

    def _attribute(self, attribute: str, entities: str) -> None:
        self.saves_all |= not entities and attribute.lower() == "save"
        self._entities("", attribute, re.sub(r"/\s*\w*\s*/", "", entities).strip(", "))

    def _procedure(self, interface: str, attributes: str, entities: str) -> None:
        for symbol in self._entities("", attributes, entities):
            symbol.attributes["procedure"] = interface.lower()

    def _generic(self, name: str, specifics: str) -> None:
        self.generics.setdefault(squeezed(name), Generic(self.scope)).specifics += split(specifics.lower())

    def _final(self, names: str) -> None:
        self.finalizers += split(names.lower())

    def _use(self, module: str, only: str, items: str) -> None:
        pairs = (squeezed(item).partition("=>") for item in split(items))
        self.uses.append(Use(module.lower(), {local: remote or local for local, _, remote in pairs}, bool(only)))

    def _access(self, keyword: str, names: str) -> None:
        self.access |= dict.fromkeys(map(squeezed, split(names) or [""]), keyword.lower() == "public")

    def _implicit(self, rules: str) -> None:
        for rule in split(rules):
            groups = None if rule.lower().startswith("none") else _IMPLICIT_RULE(rule)
            for letters in split(groups[2].lower() if groups else "a-z"):
                for code in range(ord(letters[:1] or "b"), ord(letters[-1:] or "a") + 1):
                    self.implicit_types[chr(code)] = groups[1] if groups else ""

    def _parameter(self, definitions: str) -> None:
        self._entities("", "parameter", definitions)

    def _enum(self) -> None:
        self._next_enumerator = "0"

    def _enumerator(self, entities: str) -> None:
        for symbol in self._entities("integer", "parameter", entities):
            symbol.initializer = symbol.initializer or self._next_enumerator
            self._next_enumerator = f"{symbol.name} + 1"

    def _common(self, text: str) -> None:
        pieces = split(text if text.startswith("/") else f"//{text}", "/")
        for block, entities in zip(pieces[1::2], pieces[2::2], strict=False):
            members = self._entities("", f"common({block.lower()})", entities.strip(", "))
            self.commons.setdefault(block.lower(), []).extend(members)

    def _namelist(self, text: str) -> None:
        pieces = split(text.lower(), "/")
        for group, names in zip(pieces[1::2], pieces[2::2], strict=False):
            self.symbol(group).attributes["external"] = ""  # a name that others can use, with no storage
            self.namelists.setdefault(group, []).extend(split(names.strip(", ")))

    def _data(self, text: str) -> None:
        pieces = split(text, "/")
        for listed, values in zip(pieces[::2], map(split, pieces[1::2]), strict=False):
            names = split(listed.strip(", "))
            symbols = [self.symbol(name[0]) for name in (re.findall(r"\w+", each) for each in names) if name]
            for symbol in symbols:
                symbol.attributes["save"] = ""
            if not all(name.isidentifier() for name in names):
                continue
            if len(symbols) == 1 and symbols[0].shape:
                symbols[0].initializer = _data_constructor(values)
            elif len(symbols) == len(values):
                for symbol, value in zip(symbols, values, strict=True):
                    symbol.initializer = value

    def _equivalence(self, text: str) -> None:
        for group in split(text):
            for name in split(group[1:-1]):
                self.symbol(name.partition("(")[0].strip()).attributes["equivalence"] = ""

    def _cray_pointer(self, text: str) -> None:
        for pointer, *pointee in filter(None, (split(group[1:-1]) for group in split(text))):
            self._entities("integer(8)", "", pointer)
            self._entities("", f"pointee({pointer})", ",".join(pointee))

    def _ignore(self) -> None:
        """The statement says nothing that matters here."""


def _split_entities(text: str) -> list[str]:
    """Commas also separate old-style initial values, as in `a(2) /1, 2/, b`."""
    entities: list[str] = []
    for piece in split(text):
        if entities and len(split(entities[-1], "/")) == 2 and len(split(entities[-1], "=")) == 1:
            entities[-1] += f", {piece}"
        else:
            entities.append(piece)
    return entities


def _data_constructor(values: list[str]) -> str:
    repeats = [_REPEAT(value) for value in values]
    if len(values) == 1 and repeats[0]:
        return repeats[0][2]
    return "" if any(repeats) else f"[{', '.join(values)}]"


_ATTRIBUTES = (
    r"dimension|allocatable|pointer|target|save|optional|value|volatile|asynchronous|contiguous|external|intrinsic|"
    r"protected|intent \(~*\)"
)
_READERS: list[tuple[Form, Callable[..., None]]] = [
    (Form(rf"({TYPE_SPEC})(?: ,?(.*?)::| ,)? ([a-z].*)"), Declarations._typed),
    (Form(r"use\b(?:.*::)? (\w+) (?:, (only :)?(.*))?"), Declarations._use),
    (Form(r"implicit (.*)"), Declarations._implicit),
    (Form(r"(public|private)\b (?:::)?(.*)"), Declarations._access),
    (Form(r"parameter <>"), Declarations._parameter),
    (Form(r"pointer (\(.*)"), Declarations._cray_pointer),
    (Form(rf"({_ATTRIBUTES}) (?:::)?(.*)"), Declarations._attribute),
    (Form(r"procedure\b (?:<>)?(?: ,?(.*?)::)?(.*)"), Declarations._procedure),
    (Form(r"generic\b.*::(.*?)=>(.*)"), Declarations._generic),
    (Form(r"final\b (?:::)?(.*)"), Declarations._final),
    (Form(r"common (.*)"), Declarations._common),
    (Form(r"namelist (.*)"), Declarations._namelist),
    (Form(r"data\b (.*)"), Declarations._data),
    (Form(r"equivalence (.*)"), Declarations._equivalence),
    (Form(r"enumerator (?:::)?(.*)"), Declarations._enumerator),
    (Form(r"enum\b.*"), Declarations._enum),
    (Form(r"(?:import|end enum|sequence|contains|format|bind)\b.*"), Declarations._ignore),
]
