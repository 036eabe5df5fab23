"""Reads and writes of whole places."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.frontends.fortran.lowering import masks
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, ZERO, integer, multiply
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.values import Gaps, Place, Value, packed_dimensions
from rmacheck.ir.expressions import Constant, Expression, Load, Type
from rmacheck.ir.instructions import Allocate, Store, Touch
from rmacheck.model.memory import Storage


def touch(context: Context, place: Place, *, is_store: bool, fill: tuple[Expression, Type] | None = None) -> None:
    """A place of which only some bytes are meant forgets all its values, but is no access as a whole."""
    is_masked = bool(context.mask and place.dimensions) and not masks.completes_array(context, place, is_store=is_store)
    if is_partial := place.is_blurred or is_masked:
        masks.access_chosen(context, place, is_store=is_store)
        if not is_store:
            return
    size, repeats = place.size, [(dimension.extent, dimension.stride) for dimension in place.dimensions]
    if place.is_gathered:
        size, repeats = UNKNOWN, []
    elif place.gaps is Gaps.NONE or place.has_gaps == ZERO:
        repeats = []
    elif repeats and repeats[0][1] == place.type.stride:
        size = multiply(*repeats.pop(0))
    else:
        size = place.type.stride
    text, fill = ("", None) if is_partial else (place.text, fill)
    context.emit(Touch(context.location, place.address, size, is_store, text, tuple(repeats), fill))


def read(context: Context, place: Place) -> Value:
    if place.substring is not None and not place.dimensions:
        return Value(place.substring, place.type)
    if not place.dimensions and not place.is_blurred:
        text = _scalar_text(place)
        loaded = Load(place.address, place.type.ir, text, context.location if text else None)
        return Value(loaded, place.type, table=place if place.type.is_polymorphic else None)
    touch(context, place, is_store=False)
    addresses = place.item_addresses() if place.dimensions and place.type.is_integral else None
    items = None if addresses is None else tuple(Load(address, place.type.ir) for address in addresses)
    table = place if place.type.layout else None
    if items is None and place.type.is_integral and not place.is_blurred:
        table = place if place.gaps is Gaps.NONE else _if_packed(context, place)
    return Value(UNKNOWN, place.type, place.extents, items, table=table)


def _if_packed(context: Context, place: Place) -> Place:
    """Only a run knows whether an assumed shape, a pointer or a section has gaps."""
    address = context.call("fortran.if_packed", place.address, place.has_gaps)
    return Place(address, place.type, packed_dimensions(place.type, place.extents))


def value_of(context: Context, source: Place | Value) -> Value:
    if isinstance(source, Value):
        return source
    symbol = source.symbol
    if symbol and symbol.has("parameter") and (known := context.program.declared.parameter(symbol)).is_constant:
        return replace(known, extents=source.extents)
    return read(context, source)


def write(context: Context, place: Place, value: Value) -> None:
    """`value` has the place's type already."""
    location, stored = context.location, place.type.ir
    if context.mask and place.dimensions:
        value = Value(type=value.type, table=value.table if value.type.layout else None)
    if not place.dimensions and not place.is_blurred:
        if place.type.is_polymorphic and value.table:
            context.call("fortran.clone", place.address, value.table.address, UNKNOWN)
        context.emit(Store(location, place.address, value.expression, stored, _scalar_text(place)))
    elif value.items is not None and (addresses := _leading_addresses(place, len(value.items))):
        for address, item in zip(addresses, [context.hold(item) for item in value.items], strict=True):
            context.emit(Store(location, address, item, stored, place.text))
    else:
        is_uniform = value.expression != UNKNOWN and value.is_rank_known and place.type.size
        touch(context, place, is_store=True, fill=(value.expression, stored) if is_uniform else None)
        is_packed = place.gaps is Gaps.NONE and not place.is_blurred and not context.mask
        if (table := value.table) and table.type.layout:
            is_packed &= table.gaps is Gaps.NONE and not table.is_blurred and not table.type.is_polymorphic
            context.call("fortran.clone", place.address, table.address, table.size if is_packed else ZERO)
        elif table and table.type == place.type and is_packed:
            context.call("fortran.copy", place.address, table.address, table.size)


def _scalar_text(place: Place) -> str:
    """An access whose size is not known must not race with its neighbours."""
    return place.text if place.type.size or place.type.layout else ""


def _leading_addresses(place: Place, count: int) -> list[Expression] | None:
    """Both sides of an assignment have one shape, so the number of items may stand in for an unknown extent."""
    if len(place.dimensions) == 1 and integer(place.extents[0]) is None and not place.is_blurred:
        return replace(place, dimensions=(place.dimensions[0]._replace(extent=Constant(count)),)).item_addresses()
    addresses = place.item_addresses()
    return addresses if addresses and len(addresses) == count else None


def materialize(context: Context, value: Value, storage: Storage, name: str = "") -> Place:
    """A new block that holds the value."""
    address = context.builder.new_temp()
    place = Place(address, value.type, packed_dimensions(value.type, value.extents))
    size = place.size if value.is_rank_known and value.type.size else UNKNOWN
    context.emit(Allocate(context.location, address, size, storage, name, value.type.element))
    with context.masked(None):
        write(context, place, value)
    return place
