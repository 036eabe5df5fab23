"""Picks the functions of a parsed file that a scan starts from."""

from __future__ import annotations

from collections.abc import Collection

from rmacheck.analysis.calls import CallGraph
from rmacheck.frontends.c.linking import CProgram
from rmacheck.frontends.c.owners import Class
from rmacheck.frontends.c.structs import structs
from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.ir.program import Unit


def make_unit(
    symbols: Symbols,
    program: CProgram,
    defines: tuple[str, ...],
    parts: Collection[str],
    changed: Collection[str] | None,
) -> Unit:
    """`changed` has the only functions whose RMA calls may differ from those of an earlier configuration."""
    main = symbols.tree.main
    unit = Unit(main.path, defines=defines)
    reach = CallGraph(program)
    # A template is started as it is written, and as one of its instances.
    own = {main.path, *parts}
    distinct = {
        (node.position, node.name, node.template is None, node.position.source is main or node.signature): node
        for node in symbols.definitions
        if node.kind != Kind.VARIABLE and node.position and node.position.source.path in own
    }
    nodes = {}
    for node in (each for each in distinct.values() if changed is None or each.name in changed or each.name == "main"):
        name = symbols.function_name(node)
        function = program.function(name) if node.name == "main" or program.may_reach_rma(name) else None
        if function is None:
            continue
        if function.name == "main":
            unit.programs.append(function)
        elif reach.has_rma(function):
            unit.entries.append(function)
            nodes[function] = node
            if node.kind == Kind.DESTRUCTOR and node.owner:
                unit.owners.append(Class(node.owner, symbols, program).as_owner())
    # One macro, as that of a test, may define several functions. The outermost runs the others.
    inner = {x for each in unit.entries for x in reach.named_by(each) if x.location == each.location and x is not each}
    unit.entries = [each for each in unit.entries if each not in inner]
    lambdas = filter(None, map(program.function, symbols.lambdas))
    unit.entries += (each for each in lambdas if each.location.path in own and reach.has_rma(each))
    unit.owners += () if unit.programs else structs(nodes, symbols, program, reach)
    unit.has_main = bool(unit.programs)
    return unit
