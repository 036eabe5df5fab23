"""The info keys in force on a window."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

from rmacheck.graph.timeline import Timeline
from rmacheck.model.events import SetInfo, WindowCreate, WindowEvent


@dataclass(frozen=True, slots=True)
class _Setting:
    tick: int
    values: Mapping[str, str] | None
    set_by: Mapping[str, WindowEvent]


class InfoIndex:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._history: dict[tuple[int, int], list[_Setting]] = {}
        for call in timeline.events(WindowCreate, SetInfo):
            history = self._history.setdefault((call.window.id, call.rank), [])
            before = history[-1] if history else _Setting(0, {} if isinstance(call, WindowCreate) else None, {})
            values = None if before.values is None or call.info is None else {**before.values, **call.info}
            set_by = {**before.set_by, **dict.fromkeys(call.info or (), call)}
            history.append(_Setting(timeline.tick[call], values, set_by))

    def at(self, event: WindowEvent) -> Mapping[str, str] | None:
        setting = self._setting(event)
        return setting.values if setting else None

    def promises(self, event: WindowEvent, key: str) -> WindowEvent | None:
        """The call that set a key, if that key is true at the event."""
        setting = self._setting(event)
        return setting.set_by[key] if setting and setting.values and setting.values.get(key) == "true" else None

    def _setting(self, event: WindowEvent) -> _Setting | None:
        history = self._history.get((event.window.id, event.rank), [])
        count = bisect_right(history, self._timeline.tick[event], key=lambda setting: setting.tick)
        return history[count - 1] if count else None
