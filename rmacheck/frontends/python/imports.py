"""Lowers imports. A module of the project goes by its key, and any other by its dotted name."""

from __future__ import annotations

import ast

from rmacheck.frontends.python.context import Context
from rmacheck.ir.expressions import Expression, Unknown


def lower_import(context: Context, node: ast.Import | ast.ImportFrom) -> None:
    if isinstance(node, ast.Import):
        for alias in node.names:
            module = _module(context, alias.name)
            first, dot, _ = alias.name.partition(".")
            context.store_name(alias.asname or first, _module(context, first) if dot and not alias.asname else module)
        return
    module = _module(context, node.module or "", node.level)
    for alias in node.names:
        if alias.name == "*":
            context.intrinsic("import_all", context.module.key, module)
        else:
            context.store_name(alias.asname or alias.name, context.intrinsic("getattr", module, alias.name))


def _module(context: Context, dotted: str, level: int = 0) -> Expression:
    key = context.modules.resolve(context.module, dotted, level)
    if key is not None:
        return context.intrinsic("import", key)
    return Unknown() if level else context.intrinsic("external", dotted)
