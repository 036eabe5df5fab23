"""Follows one thread of the system through OpenMP's teams, tasks and shared work."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from rmacheck.trace.format import Work
from rmacheck.trace.reader.blindness import DEPENDENT_TASK, ONE_THREAD
from rmacheck.trace.reader.strands import Knowledge, Lanes, Strand

_MOST_SPANS = 256


@dataclass(slots=True)
class Team:
    start: Knowledge
    is_serial: bool
    # No member can be two barriers ahead of another, so two take turns.
    barriers: tuple[Knowledge, Knowledge] = field(default_factory=lambda: (Knowledge(), Knowledge()))
    tasks: Knowledge = field(default_factory=Knowledge)  # those that have ended


class _Role(Enum):
    THREAD = auto()
    MEMBER = auto()
    PIECE = auto()
    TASK = auto()


@dataclass(slots=True)
class _Frame:
    role: _Role
    strand: Strand
    team: Team | None = None
    phase: int = 0  # which of the team's barriers comes next
    task: Task | None = None
    children: Knowledge = field(default_factory=Knowledge)  # those that have ended
    dependents: Knowledge = field(default_factory=Knowledge)  # those among them that had `depend` clauses


@dataclass(slots=True)
class Task:
    start: Knowledge
    parent: _Frame
    phase: int
    work: int
    paused: _Frame | None = None


class Runner:
    """A thread of the system.

    What it runs for its team is concurrent with all else that it runs, unless the two may rely on having one thread:
    because they use the same memory outside windows, or because the thread has asked for its number.
    """

    def __init__(self, lanes: Lanes, strand: Strand, is_stray: bool) -> None:
        self._lanes, self._is_stray = lanes, is_stray
        self._frames = [_Frame(_Role.THREAD, strand)]
        self._past = Knowledge()  # of the strands that it has left
        self._users: dict[range, Strand] = {}  # of memory that may be its own, since its last barrier
        self._is_pinned = self._is_in_piece = False

    @property
    def strand(self) -> Strand:
        return self._frames[-1].strand

    @property
    def is_stray(self) -> bool:
        """Whether it runs on behalf of code that was not instrumented."""
        return self._is_stray and len(self._frames) == 1

    @property
    def is_sharing_work(self) -> bool:
        """Whether it runs a section, task or chunk that another thread of its team might have run."""
        frame = self._frames[-1]
        return bool(frame.team and not frame.team.is_serial) and (self._is_in_piece or frame.role is _Role.TASK)

    @property
    def doubt(self) -> str:
        """Why that work counts as ordered after work that it may not follow in another run."""
        return self.strand.doubt or (ONE_THREAD if self._is_pinned else "")

    def history(self) -> Knowledge:
        self._past.learn(self.strand.known)
        return self._past

    def pin(self) -> None:
        self._is_pinned = True
        self.strand.known.learn(self._past)

    def use(self, spans: Iterable[range]) -> None:
        if self._is_pinned or not (self._users or self._frames[-1].role in (_Role.PIECE, _Role.TASK)):
            return
        for span in spans:
            for other, user in self._users.items():
                if user is not self.strand and other.start < span.stop and span.start < other.stop:
                    self._follow(user.known, ONE_THREAD)
            self._users[span] = self.strand
            if len(self._users) > _MOST_SPANS:
                self.pin()
                return

    def enter(self, team: Team, is_master: bool) -> None:
        self._push(_Frame(_Role.MEMBER, self.strand if is_master else Strand(Knowledge(team.start)), team))

    def leave(self) -> None:
        self.arrive()
        if self._frames[-1].role is _Role.MEMBER:
            self._pop()

    def arrive(self) -> None:
        self.end_piece()
        frame = self._frames[-1]
        if frame.team:
            frame.team.barriers[frame.phase].learn(frame.strand.known)

    def depart(self) -> None:
        frame = self._frames[-1]
        frame.strand.known.learn(frame.team.barriers[frame.phase] if frame.team else frame.children)
        frame.phase = 1 - frame.phase
        if len(self._frames) <= 2:  # a nested team's barrier does not wait for the outer team's work
            self._users.clear()

    def begin_piece(self) -> None:
        self.end_piece()
        frame, self._is_in_piece = self._frames[-1], True
        if frame.team and not frame.team.is_serial and not frame.strand.locks and not self._is_pinned:
            self._push(replace(frame, role=_Role.PIECE, strand=Strand(Knowledge(frame.strand.known))))

    def end_piece(self) -> None:
        self._is_in_piece = False
        if self._frames[-1].role is _Role.PIECE and (team := self._frames[-1].team):
            piece = self._pop()
            team.barriers[piece.phase].learn(piece.strand.known)

    def create_task(self, work: int) -> Task:
        frame = self._frames[-1]
        is_alone = not frame.team or frame.team.is_serial
        return Task(Knowledge(frame.strand.known), frame, frame.phase, work | Work.SERIAL * is_alone)

    def begin_task(self, task: Task) -> None:
        parent = task.parent
        frame = task.paused or _Frame(_Role.TASK, Strand(Knowledge(task.start)), parent.team, task.phase, task)
        frame.strand.known.learn(self.strand.known)  # it gets the stack that those calls have used
        self._push(frame)
        if task.work & Work.DEPENDENT:
            self._follow(parent.dependents, DEPENDENT_TASK)

    def pause_task(self) -> None:
        if task := self._frames[-1].task:
            task.paused = self._pop()

    def end_task(self) -> None:
        if not (task := self._frames[-1].task):
            return
        parent, known = task.parent, self._pop().strand.known
        parent.children.learn(known)
        if task.work & Work.DEPENDENT:
            parent.dependents.learn(known)
        if task.work & Work.SERIAL:
            parent.strand.known.learn(known)
        if parent.team:
            parent.team.tasks.learn(known)
            parent.team.barriers[task.phase].learn(known)

    def await_children(self) -> None:
        self.strand.known.learn(self._frames[-1].children)

    def await_descendants(self) -> None:
        if team := self._frames[-1].team:
            self.strand.known.learn(team.tasks)

    def _follow(self, past: Knowledge, doubt: str) -> None:
        strand = self.strand
        is_news = any(strand.known.get(lane, 0) < steps for lane, steps in past.items())
        if is_news and self._frames[-1].role in (_Role.PIECE, _Role.TASK):
            strand.doubt = doubt
        strand.known.learn(past)

    def _push(self, frame: _Frame) -> None:
        self.history()
        self._frames.append(frame)
        if self._is_pinned:
            self.pin()

    def _pop(self) -> _Frame:
        self.history()
        frame = self._frames.pop()
        if frame.strand is not self.strand:
            self._lanes.retire(frame.strand)
        if self._is_pinned:
            self.pin()
        return frame
