"""Lifts and doors, which slide along a line, from "Movers" in docs/protocol-arena.md.

A snapshot does not say where a mover is. `picture.py` works that out with this module, from the rules and the tick.
"""

import math
from dataclasses import dataclass
from typing import Any

from geometry import Mesh, Vector, from_millimetres, lerp

# The time over which a triggered mover catches up, since a client hears of the trigger late.
CATCH_UP_TICKS = 12


@dataclass(frozen=True)
class Run:
    """The timetable of a triggered mover, as three ticks. All are 0 for a mover that has never been triggered."""

    # The tick at which the mover last started back, before this run.
    closed: int = 0
    # The ticks at which the mover starts out, and starts back.
    opens: int = 0
    closes: int = 0


class Mover:
    """A mover's mesh and timing. Each offset is in metres from where the mesh is given."""

    def __init__(self, mover: dict[str, Any]) -> None:
        self.mesh = Mesh([from_millimetres(vertex) for vertex in mover["vertices_mm"]], mover["faces"])
        self.is_timed = mover["trigger"] is None
        self._travel_mm: list[int] = mover["travel_mm"]
        self._travel_ticks: int = mover["travel_ticks"]
        self._wait_ticks: int = mover["wait_ticks"]
        self._phase_ticks: int = mover["phase_ticks"]
        self._delay_ticks: int = mover["delay_ticks"]

    def offset_at_tick(self, run: Run, tick: int) -> Vector:
        progress = self._progress_ticks(run, tick)
        return from_millimetres(math.trunc(travel * progress / self._travel_ticks) for travel in self._travel_mm)

    def drawn_offset(self, run: Run, moment: float, view_time: float) -> Vector:
        """Returns the offset at which to draw the mover at the player's `moment`. Both times are in ticks."""
        offset = self._offset_at_time(run, moment)
        if self.is_timed or run == Run():
            return offset
        trigger_tick = run.opens - self._delay_ticks
        share = min(max((view_time - trigger_tick) / CATCH_UP_TICKS, 0), 1)
        run_that_never_opens = Run(closed=run.closed, opens=math.ceil(moment) + 1)
        return lerp(self._offset_at_time(run_that_never_opens, moment), offset, share)

    def _offset_at_time(self, run: Run, time: float) -> Vector:
        tick = math.floor(time)
        return lerp(self.offset_at_tick(run, tick), self.offset_at_tick(run, tick + 1), time - tick)

    def _progress_ticks(self, run: Run, tick: int) -> int:
        """Returns how far out the mover is at `tick`, from 0 to the length of its travel in ticks."""
        if self.is_timed:
            period = 2 * (self._travel_ticks + self._wait_ticks)
            phase = (tick + self._phase_ticks) % period
            return self._clamp(min(phase - self._wait_ticks, period - phase))
        if tick <= run.opens:
            return self._progress_on_way_back(run.closed, tick)
        if tick <= run.closes:
            return self._clamp(self._progress_on_way_back(run.closed, run.opens) + tick - run.opens)
        return self._progress_on_way_back(run.closes, tick)

    def _progress_on_way_back(self, start_tick: int, tick: int) -> int:
        return 0 if start_tick == 0 else self._travel_ticks - self._clamp(tick - start_tick)

    def _clamp(self, ticks: int) -> int:
        return min(max(ticks, 0), self._travel_ticks)
