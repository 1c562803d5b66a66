"""A measurement beside its target, as a row of a Markdown table."""

from fractions import Fraction
from typing import NamedTuple

from benchmarks.measure import Cost


class Row(NamedTuple):
    work: str
    cost: Cost
    beside: str = ""
    ratio: str = ""
    targets: dict[str, bool] = {}

    def __str__(self) -> str:
        verdicts = (
            f"{name}: {'met' if met else '**missed**'}" for name, met in self.targets.items()
        )
        cost = f"{self.cost.seconds:.2f} s | {self.cost.megabytes:,.0f} MB"
        return f"| {self.work} | {cost} | {self.beside} | {self.ratio} | {'; '.join(verdicts)} |"

    def faster_than(self, peer: str, cost: Cost, target: int, stretch: int) -> "Row":
        ratio = cost.seconds / self.cost.seconds
        targets = {f"{each}x": ratio >= each for each in (target, stretch)}
        return self._beside(peer, cost, f"{ratio:.1f}x faster", targets)

    def within(self, times: int, peer: str, cost: Cost) -> "Row":
        ratio = self.cost.seconds / cost.seconds
        return self._beside(peer, cost, f"{ratio:.2f}x", {f"{times}x": ratio <= times})

    def at_most(self, share: Fraction, peer: str, cost: Cost) -> "Row":
        ratio = self.cost.seconds / cost.seconds
        return self._beside(peer, cost, f"{ratio:.2f}x", {str(share): ratio <= share})

    def under(self, gigabytes: int) -> "Row":
        target = {f"{gigabytes} GB": self.cost.megabytes < 1000 * gigabytes}
        return self._replace(targets=self.targets | target)

    def in_seconds(self, seconds: int) -> "Row":
        target = {f"{seconds} s": self.cost.seconds < seconds}
        return self._replace(targets=self.targets | target)

    def _beside(self, peer: str, cost: Cost, ratio: str, targets: dict[str, bool]) -> "Row":
        return self._replace(beside=f"{peer}, {cost.seconds:.2f} s", ratio=ratio, targets=targets)
