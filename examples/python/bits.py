"""Reads the bit stream of a snapshot, from "The bit stream" in docs/protocol-arena.md.

`snapshots.py` is the only caller. Each method of `BitReader` is named after the type that the method reads.
"""

from collections.abc import Sequence

from wire import MalformedError, unzigzag, wrap

MAX_NUMBER_BITS = 48


class BitReader:
    """Reads values from a snapshot's body, starting at the lowest bit of each byte."""

    def __init__(self, body: bytes) -> None:
        self._unread = int.from_bytes(body, "little")
        self._bits_left = 8 * len(body)

    def bits(self, count: int) -> int:
        if count > self._bits_left:
            raise MalformedError("a snapshot is cut short")
        value = self._unread & ((1 << count) - 1)
        self._unread >>= count
        self._bits_left -= count
        return value

    def flag(self) -> bool:
        return self.bits(1) == 1

    def unsigned(self, order: int) -> int:
        """Reads an Exp-Golomb code of the given order."""
        width = order
        while not self.flag():
            width += 1
            if width > MAX_NUMBER_BITS:
                raise MalformedError("a number in a snapshot is too large")
        return (1 << width) + self.bits(width) - (1 << order)

    def signed(self, order: int) -> int:
        return unzigzag(self.unsigned(order))

    def nonzero(self) -> int:
        width = self.bits(5)
        return unzigzag((1 << width) + self.bits(width))

    def changes(self, old_fields: Sequence[int], ranges: Sequence[range]) -> tuple[int, ...]:
        """Returns `old_fields` with the changes applied. `ranges` has the values that each field may take."""
        fields = list(old_fields)
        index = 0
        while self.flag():
            index += self.unsigned(0)
            if index >= len(fields):
                raise MalformedError("a snapshot changes a field that does not exist")
            fields[index] = wrap(fields[index] + self.nonzero(), 32)
            if fields[index] not in ranges[index]:
                raise MalformedError(f"a snapshot puts field {index} out of range")
            index += 1
        return tuple(fields)

    def finish(self) -> None:
        """Checks that only the zeros that pad the last byte are left."""
        if self._bits_left >= 8 or self._unread != 0:
            raise MalformedError("a snapshot has bits left over")
