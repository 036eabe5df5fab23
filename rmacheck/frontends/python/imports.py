"""Lowers imports. A module of the project goes by its key, and any other by its dotted name."""

from __future__ import annotations

import ast
from collections.abc import Container

from rmacheck.frontends.python.context import Context
from rmacheck.frontends.python.mentions import Imported, imports_of
from rmacheck.ir.expressions import Expression, Unknown


def lower_import(context: Context, node: ast.Import | ast.ImportFrom, deferred: Container[str] = ()) -> None:
    for module in context.deferral.started_by(context.module, node):
        context.intrinsic("import", module.key)
    for name, imported in imports_of(node):
        if name == "*":
            context.intrinsic("import_all", context.module.key, _module(context, imported))
        elif name not in deferred:
            context.store_name(name, imported_value(context, imported))


def imported_value(context: Context, imported: Imported) -> Expression:
    module = _module(context, imported)
    if not imported.member:
        return module
    return context.intrinsic("original" if context.is_deferred else "getattr", module, imported.member)


def _module(context: Context, imported: Imported) -> Expression:
    key = context.modules.resolve(context.module, imported.module, imported.level)
    if key is not None:
        return context.intrinsic("module", key)
    return Unknown() if imported.level else context.intrinsic("external", imported.module)
