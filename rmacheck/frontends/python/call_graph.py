"""What a function can get to, by rapid type analysis.

Names are resolved through scopes and imports. A method counts once reached code names both it and its class.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from rmacheck.frontends.python.mentions import Binding, Code, Imported, Mentions
from rmacheck.frontends.python.modules import Module, Modules
from rmacheck.frontends.python.syntax import Definition, dotted

# `Mentions` sees what calls these. Any other special method may be called wherever its class is used.
_SEEN_IN_SYNTAX = frozenset({"__enter__", "__exit__", "__getitem__", "__setitem__"})
_CONSTRUCTORS = frozenset({"__new__", "__init__", "__post_init__"})


class Variable(NamedTuple):
    """A global that is no definition or import."""

    module: Module
    name: str


Target: TypeAlias = Code | Module | Variable


class CallGraph:
    def __init__(self, modules: Modules, mentions: Callable[[Module], Mentions]) -> None:
        self._modules, self._mentions = modules, mentions
        self._targets: dict[Code, list[Target]] = {}
        self._members: dict[tuple[Module, str], list[Target]] = {}

    def resolve(self, code: Code, path: Sequence[str]) -> list[Target]:
        """What a dotted name, or its start, may stand for in the project."""
        scope, found = code, list[Target]()
        while scope.parent:
            # A variable may be a comprehension's, or be declared global, and so it hides nothing.
            found += (each for binding in scope.bindings.get(path[0], ()) for each in self._bound(scope, binding))
            scope = scope.parent
        if path[0] not in code.bindings or code.changes_outer or not _has_parameter(code, path[0]):
            found += self._global(scope.module, path[0])
        for name in path[1:]:
            found = [x for each in found for x in (self.member(each, name) if isinstance(each, Module) else [each])]
        return found

    def member(self, module: Module, name: str, seen: set[tuple[Module, str]] | None = None) -> list[Target]:
        inner = self._modules.named(f"{module.key}/{name}".lstrip("/"))
        own = self._global(module, name) if seen is None else self._search(module, name, seen)
        return [*own, *filter(None, [inner])]

    def _global(self, module: Module, name: str) -> list[Target]:
        """Only whole searches are kept: with circular imports, a part of one depends on where it began."""
        if (module, name) not in self._members:
            self._members[module, name] = list(dict.fromkeys(self._search(module, name, set())))
        return self._members[module, name]

    def _search(self, module: Module, name: str, seen: set[tuple[Module, str]]) -> list[Target]:
        if (module, name) in seen:
            return []
        seen.add((module, name))
        mentions = self._mentions(module)
        top = mentions.top
        stars = [each._replace(member=name) for each in top.bindings.get("*", ()) if isinstance(each, Imported)]
        bindings = top.bindings.get(name, stars)
        found = [each for binding in bindings for each in self._bound(top, binding, seen)]
        return [*found, Variable(module, name)] if None in bindings or name in mentions.rebound else found

    def _bound(self, scope: Code, binding: Binding, seen: set[tuple[Module, str]] | None = None) -> list[Target]:
        if not isinstance(binding, Imported):
            return [binding] if binding else []
        module = self._modules.imported(scope.module, binding.module, binding.level)
        return [] if module is None else self.member(module, binding.member, seen) if binding.member else [module]

    def targets(self, code: Code) -> list[Target]:
        """All that it names."""
        if code not in self._targets:
            named = (target for path in sorted(code.paths) for target in self.resolve(code, path))
            # A lambda has no name, and a decorator may keep what it is given.
            unnamed = (each for each in code.inner if getattr(each.node, "decorator_list", True))
            is_class = isinstance(code.node, ast.ClassDef)
            kept = (each for each in unnamed if not (is_class and isinstance(each.node, Definition)))
            self._targets[code] = list(dict.fromkeys([*named, *kept]))
        return self._targets[code]

    def lineage(self, cls: Code) -> list[Code]:
        """The class, and its bases in the project."""
        lineage = [cls]
        for each in lineage:
            assert isinstance(each.node, ast.ClassDef)
            bases = (base for node in each.node.bases for base in self._named_by(each.parent or each, node))
            lineage += [base for base in bases if isinstance(base.node, ast.ClassDef) and base not in lineage]
        return lineage

    def _named_by(self, code: Code, node: ast.expr) -> list[Code]:
        path = dotted(node.value if isinstance(node, ast.Subscript) else node)
        return [each for each in (self.resolve(code, path) if path else ()) if isinstance(each, Code)]

    def closure(self, roots: Iterable[Target]) -> Iterator[Target]:
        """All that the roots name, however indirectly. A class counts with all its methods."""
        reached = list(roots)
        seen = set(reached)
        for target in reached:
            yield target
            if isinstance(target, Code):
                named = dict.fromkeys([*self.targets(target), *(method for _, method in methods_of(target))])
                reached += [each for each in named if each not in seen]
                seen.update(named)

    def reached(self, roots: Iterable[Code], instance_of: Code | None = None) -> Iterator[Code]:
        """The code that may run, nearest first. `instance_of` is the class of an object that exists already."""
        given = self.lineage(instance_of) if instance_of else []
        pending: list[Target] = [*roots, *given]
        seen = set(pending)
        attributes: set[str] = set()
        waiting: dict[str, list[Target]] = defaultdict(list)  # methods, by the attribute that would call them
        for target in pending:
            fresh: list[Target] = []
            if isinstance(target, Variable):
                fresh.append(self._mentions(target.module).top)
            elif isinstance(target, Module):
                for name in self._mentions(target).top.bindings:
                    (fresh if f".{name}" in attributes else waiting[f".{name}"]).extend(self._global(target, name))
            else:
                yield target
                for attribute in target.attributes & waiting.keys():
                    fresh += waiting.pop(attribute)
                attributes |= target.attributes
                named = self.targets(target)
                fresh += named
                if given and target not in given:
                    fresh += (x for cls in given if cls in named for x in self._constructors(cls))
                for name, method in methods_of(target):
                    is_implied = name.endswith("__") and name not in _SEEN_IN_SYNTAX
                    is_due = is_implied and not (target in given and name in _CONSTRUCTORS)
                    (fresh if is_due or f".{name}" in attributes else waiting[f".{name}"]).append(method)
            for each in fresh:
                if each not in seen:
                    seen.add(each)
                    pending.append(each)

    def _constructors(self, cls: Code) -> Iterator[Code]:
        return (method for each in self.lineage(cls) for name, method in methods_of(each) if name in _CONSTRUCTORS)

    def reaches_rma(self, roots: Iterable[Code], instance_of: Code | None = None) -> bool:
        return any(code.calls for code in self.reached(roots, instance_of))


def methods_of(code: Code) -> list[tuple[str, Code]]:
    if not isinstance(code.node, ast.ClassDef):
        return []
    return [(each.name, each) for each in code.inner if isinstance(each.node, Definition | ast.ClassDef)]


def _has_parameter(code: Code, name: str) -> bool:
    return isinstance(code.node, Definition) and any(each.arg == name for each in code.node.args.args)
