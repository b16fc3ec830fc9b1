"""Estimates the room's clock from Pings and Pongs, as "Clock sync" in docs/protocol.md specifies.

`connection.py` feeds the `Clock`. `arena.py` follows the clock's two estimates with a `SmoothedTime` each.
"""

import time
from collections import deque
from statistics import median_low

from messages import Pong, encode_ping
from wire import SUBTICKS_PER_TICK, TICKS_PER_SECOND, Message

SAMPLE_COUNT = 32
MAX_ROUND_TRIP_SUBTICKS = 0xFFFF
# A sample that is further past the median than this is an outlier.
OUTLIER_TICKS = 3
# A smoothed time runs fast or slow by up to this share, and jumps if it is further than JUMP_TICKS from its estimate.
MAX_SLEW = 0.1
JUMP_TICKS = 3


class Clock:
    """Measures the offset between the local clock and the room's clock, separately for each direction."""

    def __init__(self) -> None:
        self.last_ping_subticks = 0
        self._start_s = time.monotonic()
        self._sequence = 0
        self._down_subticks: deque[int] = deque(maxlen=SAMPLE_COUNT)
        self._up_subticks: deque[int] = deque(maxlen=SAMPLE_COUNT)

    def next_ping(self) -> Message:
        self._sequence = (self._sequence + 1) % 256
        self.last_ping_subticks = self._now_subticks()
        return encode_ping(self._sequence, self.last_ping_subticks, self._round_trip_subticks())

    def handle_pong(self, pong: Pong) -> None:
        """Takes samples from `pong`. Call this method as the Pong arrives, since the method reads the local clock."""
        pong_subticks = pong.tick * SUBTICKS_PER_TICK
        self._down_subticks.append(self._now_subticks() - pong_subticks)
        if pong.echo:
            self._up_subticks.append(pong_subticks - pong.echo.waited_subticks - pong.echo.sent_subticks)

    def is_synced(self) -> bool:
        """Returns whether each direction has a sample, which `heard_tick` and `arrival_tick` need."""
        return bool(self._up_subticks)

    def heard_tick(self) -> float:
        """Returns the newest tick whose datagram should have arrived."""
        return (self._now_subticks() - _high_percentile(self._down_subticks)) / SUBTICKS_PER_TICK

    def arrival_tick(self) -> float:
        """Returns the tick by which a datagram that is sent now will have reached the server."""
        return (self._now_subticks() + _high_percentile(self._up_subticks)) / SUBTICKS_PER_TICK

    def _round_trip_subticks(self) -> int:
        """Returns the median round trip as a Ping reports it, which is 0 until there is one."""
        if not self.is_synced():
            return 0
        return max(1, min(median_low(self._up_subticks) + median_low(self._down_subticks), MAX_ROUND_TRIP_SUBTICKS))

    def _now_subticks(self) -> int:
        return int((time.monotonic() - self._start_s) * TICKS_PER_SECOND * SUBTICKS_PER_TICK)


class SmoothedTime:
    """Follows a noisy estimate of a time by running a little fast or slow, since the server clamps views that jump."""

    def __init__(self) -> None:
        self._tick: float | None = None
        self._updated_s = time.monotonic()

    def follow(self, estimated_tick: float) -> float:
        """Advances by the real time since the last call, steers towards `estimated_tick`, and returns the tick."""
        now_s = time.monotonic()
        elapsed_ticks = (now_s - self._updated_s) * TICKS_PER_SECOND
        self._updated_s = now_s
        tick = estimated_tick if self._tick is None else self._tick + elapsed_ticks
        correction = estimated_tick - tick
        if abs(correction) <= JUMP_TICKS:
            limit = MAX_SLEW * elapsed_ticks
            correction = max(-limit, min(correction, limit))
        self._tick = tick + correction
        return self._tick


def _high_percentile(samples: deque[int]) -> int:
    """Returns the 90th percentile of `samples`, or the bound for outliers if that bound is less."""
    ordered = sorted(samples)
    median = ordered[len(ordered) // 2]
    return min(ordered[len(ordered) * 9 // 10], median + OUTLIER_TICKS * SUBTICKS_PER_TICK)
