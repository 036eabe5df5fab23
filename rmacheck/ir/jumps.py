"""Removes the jumps that lowering leaves behind, each of which would cost the interpreter a step."""

from __future__ import annotations

from collections import Counter

from rmacheck.ir.instructions import Branch, EnterRegion, Jump, LeaveRegion, successors
from rmacheck.ir.program import BasicBlock


def simplified(blocks: list[BasicBlock]) -> list[BasicBlock]:
    """The blocks that can be reached, in their order. A loop keeps its first block, and the jumps that lead there."""
    reached, heads = _search(blocks)
    for index in reached:
        _thread(blocks, blocks[index], heads)
    reached, _ = _search(blocks)
    arrivals = Counter([0, *(target for index in reached for target in successors(blocks[index].terminator))])
    kept = set(reached)
    for index in reached:
        block = blocks[index]
        while index in kept and index not in heads and type(jump := block.terminator) is Jump:
            if arrivals[jump.target] > 1:
                break
            kept.remove(jump.target)
            block.instructions += blocks[jump.target].instructions
            block.terminator = blocks[jump.target].terminator
    return _renumbered(blocks, sorted(kept))


def _search(blocks: list[BasicBlock]) -> tuple[list[int], set[int]]:
    """The blocks that can be reached, each after the one that first leads to it, and those that a loop goes back to."""
    is_open, heads = {0: True}, set()
    stack = [(0, iter(successors(blocks[0].terminator)))]
    while stack:
        for target in stack[-1][1]:
            if target not in is_open:
                is_open[target] = True
                stack.append((target, iter(successors(blocks[target].terminator))))
                break
            if is_open[target]:
                heads.add(target)
        else:
            is_open[stack.pop()[0]] = False
    return list(is_open), heads


def _thread(blocks: list[BasicBlock], block: BasicBlock, heads: set[int]) -> None:
    end = block.terminator
    if type(end) is Jump:
        end.target = _past_empty(blocks, end.target, heads)
    elif type(end) is Branch:
        then, otherwise = _past_empty(blocks, end.then, heads), _past_empty(blocks, end.otherwise, heads)
        if then != otherwise:
            end.then, end.otherwise = then, otherwise


def _past_empty(blocks: list[BasicBlock], index: int, heads: set[int]) -> int:
    passed = []
    while not blocks[index].instructions and type(jump := blocks[index].terminator) is Jump:
        if index in heads or jump.target in heads:
            break
        passed.append(jump)
        index = jump.target
    for jump in passed:  # so that a long chain is walked once
        jump.target = index
    return index


def _renumbered(blocks: list[BasicBlock], kept: list[int]) -> list[BasicBlock]:
    numbers = {old: new for new, old in enumerate(kept)}
    for old in kept:
        end = blocks[old].terminator
        if isinstance(end, Jump | LeaveRegion):
            end.target = numbers[end.target]
        elif isinstance(end, Branch):
            end.then, end.otherwise = numbers[end.then], numbers[end.otherwise]
        elif isinstance(end, EnterRegion):
            end.body, end.after = numbers[end.body], numbers[end.after]
    return [blocks[old] for old in kept]
