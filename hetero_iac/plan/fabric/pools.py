"""Handing out addresses and AS numbers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain


class NumberSpace:
    """All addresses, or all AS numbers, of an estate.

    Each pool goes on from its high-water mark, and only comes back to freed values once it has
    no others: a stale route or firewall entry may still point at them.
    """

    def __init__(self, marks: Iterable[int]) -> None:
        self._taken: set[int] = set()
        self._marks = set(marks)
        self._cursors: dict[range, int] = {}

    def reserve(self, value: int, width: int = 1) -> None:
        self._taken.add(value)
        if width == 2:
            self._taken.add(value ^ 1)  # the other half of its /31
        elif width > 2:
            self._taken.update(range(first := value - value % width, first + width))

    def free_values(self, pool: Sequence[range], width: int, *, skip: int = 0) -> Iterator[int]:
        """Takes and yields aligned runs of `width`. A span's first `skip` are left for last."""
        for span in pool:
            marks = (mark + 1 for mark in self._marks if mark in span)
            self._cursors.setdefault(span, max(marks, default=span.start + skip))
        return self._take(pool, width)

    def _take(self, pool: Sequence[range], width: int) -> Iterator[int]:
        unused = [(span, -(-self._cursors[span] // width) * width) for span in pool]
        taken, cursors = self._taken, self._cursors
        for span, start in chain(unused, ((span, span.start) for span in pool)):
            for value in range(start, span.stop, width):
                if value not in taken and value + width - 1 not in taken:
                    self.reserve(value, width)
                    if value + width > cursors[span]:
                        cursors[span] = value + width
                    yield value

    def marks(self) -> set[int]:
        """Each pool's mark, carried past the pinned values that directly follow it."""
        marks = set()
        for span, cursor in self._cursors.items():
            while cursor in span and cursor in self._taken:
                cursor += 1
            if cursor > span.start:
                marks.add(cursor - 1)
        # Pools may overlap; only the highest mark in each counts.
        highest = (max(filter(span.__contains__, marks), default=None) for span in self._cursors)
        return {mark for mark in highest if mark is not None}
