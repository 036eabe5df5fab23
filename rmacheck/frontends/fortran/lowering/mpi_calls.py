"""Calls in MPI's table, with their arguments as C would pass them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rmacheck.api.signature import ArgumentType, Direction, Kind, Parameter
from rmacheck.api.spellings import SpelledCall
from rmacheck.frontends.fortran.lowering import accesses, arguments, expressions, protection, types
from rmacheck.frontends.fortran.lowering.actuals import Actual, by_name
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, ZERO, unary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import Base
from rmacheck.frontends.fortran.lowering.values import Gaps, Place, Value
from rmacheck.frontends.fortran.names.provided import MPI_F08_MODULES, MPI_MODULES, Provided
from rmacheck.frontends.fortran.names.resolver import Entity
from rmacheck.frontends.fortran.syntax.expressions import Argument, Literal, parse
from rmacheck.ir.expressions import Constant, Expression
from rmacheck.ir.instructions import MpiArgument, MpiCall
from rmacheck.model.location import Location
from rmacheck.model.memory import Axis

_IERROR = "ierror"
_RESULT_TYPES = {"double": types.DOUBLE, "MPI_Aint": types.ADDRESS_INTEGER}


def lower(
    context: Context, spelled: SpelledCall, name: str, entity: Entity | None, listed: Sequence[Argument]
) -> Value:
    spec = spelled.spec
    parameters = [each for each in spec.parameters if each.type not in (ArgumentType.ARGC, ArgumentType.ARGV)]
    keywords = [parameter.keyword for parameter in parameters]
    must_be_variables = {each.keyword for each in parameters if each.by_address}
    actuals = [
        arguments.actual(
            context, each, is_variable=(each.keyword or "".join(keywords[at : at + 1])) in must_be_variables
        )
        for at, each in enumerate(listed)
    ]
    given = by_name(actuals, [*keywords, _IERROR])
    if given is None or not given.keys() >= set(keywords) or not all(each.text for each in listed):
        expressions.not_understood(context, " ".join(each.text for each in listed), may_call_mpi=True)
        return Value()

    module = entity.module if isinstance(entity, Provided) else ""
    has_f08_handle = any(each.type.base is Base.HANDLE and each.type.name for each in actuals)
    is_older_binding = module in MPI_MODULES - MPI_F08_MODULES and not has_f08_handle
    lacks_ierror = is_older_binding and spec.returns == "int" and _IERROR not in given
    result = context.builder.new_temp() if spec.returns != "int" else None
    call = MpiCall(
        context.location,
        result,
        spec.name,
        {},
        _written_at(context, name) if spec.is_rma else context.location,
        spelled.spelling,
        spelled.large,
        first_index=1,
        missing=(_IERROR,) if lacks_ierror else (),
        error_text=given[_IERROR].text if _IERROR in given else "",
    )
    if lacks_ierror and actuals and actuals[-1].text.lower() in context.error_codes:
        # Some other argument is missing, so that none is sure to stand in its place.
        expressions.not_understood(context, " ".join(each.text for each in listed))
        as_written = {each.role: MpiArgument(UNKNOWN, given[each.keyword].text) for each in parameters}
        context.emit(replace(call, missing=("",), arguments=as_written))
        return Value()
    takes_descriptors = spec.kind is Kind.OPERATION and not is_older_binding
    _Emitter(context, call, takes_descriptors).emit([(each, given[each.keyword]) for each in parameters])
    context.last_mpi_call = spec.name
    if _IERROR in given:
        context.error_codes.add(given[_IERROR].text.lower())
        _store_success(context, given[_IERROR].place)
    return Value(result or UNKNOWN, _RESULT_TYPES.get(spec.returns, types.INTEGER))


def report_success(context: Context, actuals: Sequence[Actual]) -> None:
    """Set the error code of a call outside the table, which only its name tells from other integers."""
    if actuals and (actuals[-1].keyword == _IERROR or "err" in actuals[-1].text.lower()):
        last = actuals[-1].place
        if last and last.type.base is Base.INTEGER and not last.dimensions:
            _store_success(context, last)


def _store_success(context: Context, place: Place | None) -> None:
    if place:
        with context.when(unary("not", context.is_absent(place))):
            accesses.write(context, place.named(""), Value(ZERO))


def _written_at(context: Context, name: str) -> Location:
    """The call site in the statement's own lines, or else in a macro that they use."""
    lines = context.statement.lines
    places = [(line.path, line.number) for line in lines] + [place for line in lines for place in line.macros]
    sites = [
        site.location
        for path, number in places
        for site in context.resolver.files.get(path).sites_by_line.get(number, ())
        if site.name == name
    ]
    chosen = next((site for site in sites if site not in context.used_sites), sites[0] if sites else context.location)
    context.used_sites.add(chosen)
    return chosen


def _axes(place: Place) -> tuple[Axis, ...]:
    axes = []
    for dimension in place.dimensions:
        match dimension.lower, dimension.stride:
            case Constant(int(lower)), Constant(int(stride)):
                axes.append(Axis(lower, stride))
    return tuple(axes) if len(axes) == len(place.dimensions) else ()


@dataclass
class _Emitter:
    context: Context
    call: MpiCall
    takes_descriptors: bool

    def emit(self, pairs: Sequence[tuple[Parameter, Actual]]) -> None:
        passing = arguments.Passing(self.context)
        passed: dict[str, MpiArgument] = {}
        sections: list[tuple[Parameter, Place]] = []
        for parameter, given in pairs:
            place = given.place
            if parameter.type is ArgumentType.BUFFER and place and place.gaps is not Gaps.NONE:
                sections.append((parameter, place))
                value = place.address
            else:
                value = self._value(passing, parameter, given)
            passed[parameter.role] = MpiArgument(
                value,
                given.text,
                given.type.kind if given.type.is_integral and parameter.type is not ArgumentType.BUFFER else None,
                given.type.element if parameter.type is ArgumentType.BUFFER else None,
                isinstance(parse(given.text.lstrip("+-")), Literal),
                unprotected_use=protection.unprotected_use(self.context, self.call, parameter, given),
                axes=_axes(place) if place and parameter.role == "base" else (),
            )
        self._emit_variants(passed, sections)
        passing.finish()

    def _value(self, passing: arguments.Passing, parameter: Parameter, given: Actual) -> Expression:
        is_input = parameter.direction is Direction.IN
        by_value = (ArgumentType.STRING, ArgumentType.POINTER, ArgumentType.CALLBACK)
        if parameter.by_address and not (is_input and parameter.type in by_value):
            return passing.address(given, is_written=not is_input)
        value = given.value(self.context)
        return value.items[0] if value.items else value.expression

    def _emit_variants(self, passed: dict[str, MpiArgument], sections: Sequence[tuple[Parameter, Place]]) -> None:
        """One call for each way in which the sections may turn out to have gaps."""
        context, call = self.context, self.call
        if not sections or call.name in ("Get_address", "Address"):
            context.emit(replace(call, arguments=passed))
            return
        (parameter, place), *rest = sections
        # Bounds that are not known leave a guess, which lowers a finding to a warning.
        is_guessed = place.gaps is Gaps.POSSIBLE and call.name in ("Win_create", "Win_attach")
        has_gaps = place.has_gaps if is_guessed else arguments.needs_copy(context, place)
        contiguous, after = context.builder.new_block(), context.builder.new_block()
        if has_gaps != ZERO:
            context.leave_unless(has_gaps, contiguous, f".not. is_contiguous({place.text})")
            passing, argument = arguments.Passing(context), passed[parameter.role]
            if self.takes_descriptors and not place.is_gathered:
                argument = replace(argument, is_strided=True)
            else:
                argument = replace(
                    argument, value=passing.copy(place, is_written=parameter.direction is not Direction.IN)
                )
            self._emit_variants(passed | {parameter.role: argument}, rest)
            passing.finish()
            context.jump(after)
        context.enter(contiguous)
        if has_gaps != ONE:
            self._emit_variants(passed, rest)
        context.enter(after)
