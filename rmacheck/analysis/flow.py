"""The shape of a function's control flow: where branches meet again, its loops, its dead ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from rmacheck.api.calls import CALLS
from rmacheck.ir.expressions import COMPARISONS, Binary, Constant, Convert, Expression, Load, Temp, walk
from rmacheck.ir.instructions import Branch, MpiCall, Set, Stop, Store, successors
from rmacheck.ir.program import Function

EXIT = -1


@dataclass(eq=False, slots=True)
class Loop:
    head: int
    blocks: set[int]
    last_place: int = 0  # of its blocks, in `Flow.order`
    test: int | None = None  # the block that leaves it on a comparison: the head, or else the one that goes back there
    comparison: Binary | None = None
    counters: tuple[Load, ...] = ()  # the loads on that comparison's sides, one of which may count


@dataclass(eq=False, slots=True)
class Flow:
    order: dict[int, int]  # each block's place after all that lead to it, with the blocks of a loop in a row
    doomed: set[int]  # blocks from which every path fails
    meeting: dict[int, int]  # each block's immediate postdominator, with failing paths left out
    loops: dict[int, Loop]  # by head
    innermost: dict[int, Loop]  # by block
    polls: set[int] = field(default_factory=set)  # the `id` of each load whose value decides when a loop ends
    chains: dict[int, frozenset[Branch]] = field(default_factory=dict)


_FLOWS: WeakKeyDictionary[Function, Flow] = WeakKeyDictionary()  # programs share the functions of their libraries


def flow_of(function: Function) -> Flow:
    if (flow := _FLOWS.get(function)) is None:
        flow = _FLOWS[function] = _analyse(function)
    return flow


def _analyse(function: Function) -> Flow:
    following = {index: successors(block.terminator) for index, block in enumerate(function.blocks)}
    order = {block: place for place, block in enumerate(_reverse_postorder(0, following))}
    doomed = _doomed(function, following)
    loops = _loops(following, order)
    nests = {block: [order[head] for head in loops if block in loops[head].blocks] for block in order}
    order = {block: place for place, block in enumerate(sorted(order, key=lambda x: (*nests[x], order[x])))}
    for loop in loops.values():
        loop.last_place = max(order[block] for block in loop.blocks)
    innermost = {block: loop for loop in sorted(loops.values(), key=lambda x: -len(x.blocks)) for block in loop.blocks}
    flow = Flow(order, doomed, _postdominators(following, doomed), loops, innermost)
    if loops:
        temps = {step.result: step.value for step in function.instructions() if isinstance(step, Set)}
        for loop in loops.values():
            _find_comparison(function, loop, temps)
            steps = (step for index in loop.blocks for step in function.blocks[index].instructions)
            inside = {step.result: step.value for step in steps if isinstance(step, Set)}  # others are read once
            flow.polls.update(map(id, _deciding_loads(function, loop, inside)))
    return flow


def chain_of(function: Function, index: int) -> frozenset[Branch]:
    """A branch, and those of its `else if`, `case`, `and` and `or`: together they make one choice."""
    flow = flow_of(function)
    if index not in flow.chains:
        links = {index: None}
        for link in (pending := [index]):
            for side in successors(function.blocks[link].terminator):
                is_test = type(function.blocks[side].terminator) is Branch and side not in flow.loops
                if is_test and side not in links and flow.meeting[side] == flow.meeting[index]:
                    links[side] = None
                    pending.append(side)
        ends = (function.blocks[link].terminator for link in links)
        flow.chains[index] = frozenset(end for end in ends if type(end) is Branch)
    return flow.chains[index]


def region(function: Function, starts: Iterable[int], end: int) -> set[int]:
    """The blocks that can be reached from `starts` without passing `end`."""
    return _reachable(starts, lambda block: successors(function.blocks[block].terminator), end)


def _reachable(starts: Iterable[int], following: Callable[[int], Iterable[int]], end: int) -> set[int]:
    found: set[int] = set()
    pending = list(starts)
    while pending:
        block = pending.pop()
        if block != end and block not in found:
            found.add(block)
            pending += following(block)
    return found


def _reverse_postorder(start: int, following: dict[int, tuple[int, ...]]) -> list[int]:
    finished, seen = [], {start}
    stack = [(start, reversed(following[start]))]
    while stack:
        for successor in stack[-1][1]:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(following[successor])))
                break
        else:
            finished.append(stack.pop()[0])
    return finished[::-1]


def _inverted(following: dict[int, tuple[int, ...]]) -> dict[int, tuple[int, ...]]:
    preceding: dict[int, list[int]] = {block: [] for block in (*following, EXIT)}
    for block, targets in following.items():
        for target in targets:
            preceding[target].append(block)
    return {block: tuple(sources) for block, sources in preceding.items()}


def _doomed(function: Function, following: dict[int, tuple[int, ...]]) -> set[int]:
    doomed = {
        index
        for index, block in enumerate(function.blocks)
        if (isinstance(block.terminator, Stop) and block.terminator.is_failure)
        or any(isinstance(step, MpiCall) and CALLS[step.name].base == "Abort" for step in block.instructions)
    }
    if not doomed:
        return doomed
    preceding = _inverted(following)
    ends = [block for block, targets in following.items() if not targets and block not in doomed]
    surviving = _reachable(ends, lambda block: (x for x in preceding[block] if x not in doomed), EXIT)
    return _reachable(doomed, lambda block: (x for x in preceding[block] if x not in surviving), EXIT)


def _postdominators(following: dict[int, tuple[int, ...]], doomed: set[int]) -> dict[int, int]:
    """By the iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph."""
    alive = {
        block: tuple(target for target in targets if target not in doomed or block in doomed) or (EXIT,)
        for block, targets in following.items()
    }
    order = _reverse_postorder(EXIT, _inverted(alive))
    place = {block: index for index, block in enumerate(order)}
    meeting = {EXIT: EXIT}
    changed = True
    while changed:
        changed = False
        for block in order[1:]:
            best, *others = (target for target in alive[block] if target in meeting)
            for other in others:
                while best != other:
                    best, other = (meeting[best], other) if place[best] > place[other] else (best, meeting[other])
            changed |= meeting.get(block) != best
            meeting[block] = best
    return {block: meeting.get(block, EXIT) for block in following}


def _loops(following: dict[int, tuple[int, ...]], order: dict[int, int]) -> dict[int, Loop]:
    preceding = _inverted(following)
    loops = {}
    for head in order:
        latches = [block for block in preceding[head] if order.get(block, -1) >= order[head]]
        if latches:
            body = _reachable(latches, lambda block: preceding[block], head)
            loops[head] = Loop(head, {head, *(block for block in body if order.get(block, -1) >= order[head])})
    return loops


def resolved(expression: Expression, temps: dict[Temp, Expression]) -> Expression:
    while isinstance(expression, Convert) or (isinstance(expression, Temp) and expression in temps):
        expression = expression.operand if isinstance(expression, Convert) else temps[expression]
    return expression


def _find_comparison(function: Function, loop: Loop, temps: dict[Temp, Expression]) -> None:
    latches = [index for index in loop.blocks if loop.head in successors(function.blocks[index].terminator)]
    for index in (loop.head, *(latches if len(latches) == 1 else ())):
        block = function.blocks[index]
        branch = block.terminator
        if not isinstance(branch, Branch) or (branch.then in loop.blocks) == (branch.otherwise in loop.blocks):
            continue
        condition = resolved(branch.condition, temps)
        stored = [step.address for step in block.instructions if isinstance(step, Store)]
        if isinstance(condition, Load) and condition.address in stored:  # as in `while (n--)`
            condition = Binary("!=", branch.condition, Constant(0), condition.type)
        if isinstance(condition, Binary) and condition.operator in COMPARISONS:
            loop.test, loop.comparison, loop.counters = index, condition, tuple(loads_in(condition, temps))
        return


def loads_in(expression: Expression, temps: dict[Temp, Expression]) -> Iterable[Load]:
    for part in walk(expression):
        if isinstance(part, Load):
            yield part
        elif isinstance(part, Temp) and part in temps:
            yield from loads_in(temps[part], temps)


def _deciding_loads(function: Function, loop: Loop, temps: dict[Temp, Expression]) -> list[Load]:
    blocks = [function.blocks[index] for index in loop.blocks]
    branches = (block.terminator for block in blocks if not loop.blocks.issuperset(successors(block.terminator)))
    loads = [load for branch in branches if isinstance(branch, Branch) for load in loads_in(branch.condition, temps)]
    tested = [load.address for load in loads]
    stores = (step for block in blocks for step in block.instructions if isinstance(step, Store))
    return loads + [load for store in stores if store.address in tested for load in loads_in(store.value, temps)]
