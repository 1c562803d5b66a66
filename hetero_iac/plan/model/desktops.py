"""Pools, desktops and their seats, as planned."""

from collections.abc import Mapping
from typing import NamedTuple
from uuid import UUID, uuid5

from hetero_iac.plan.lock.records import LockedSeat, token
from hetero_iac.plan.model.gpu_shares import Share
from hetero_iac.spec.desktops import DesktopPool

# Every desktop's UUID and MAC address derive from this: it can never change.
_NAMESPACE = UUID("b0f1a8a4-6f0e-5d0c-9d57-2c6c1e0f7a31")


def stable_uuid(original_estate_name: str, name: str) -> UUID:
    return uuid5(_NAMESPACE, f"{original_estate_name}/{name}")


class Seat(NamedTuple):
    """Where one desktop runs."""

    host: str
    gpu: int | None = None
    """Among the host's physical GPUs of the share's model."""
    share: Share | None = None
    start: int | None = None

    def as_locked(self) -> LockedSeat:
        if not self.share:
            return LockedSeat(host=self.host)
        return LockedSeat(
            host=self.host,
            model=token(self.share.model.name),
            gpu=self.gpu,
            type=self.share.token,
            start=self.start,
        )


class PoolPlan(NamedTuple):
    name: str
    spec: DesktopPool
    running: int
    """How many of its desktops can run at once."""
    options: Mapping[str, tuple[Share, ...]]
    """The hosts that can serve it, each with its shares; none for software."""
    seats: Mapping[str, Seat]
    """By desktop or, if they take turns, by `pool/number`. Empty if the pool does not fit."""

    @property
    def shares(self) -> list[Share]:
        """Those in use or, before any is, those that could be."""
        used = [seat.share for seat in self.seats.values() if seat.share]
        return list(dict.fromkeys(used or [s for each in self.options.values() for s in each]))


class Desktop(NamedTuple):
    name: str
    pool: str
    spec: DesktopPool
    seat: Seat
    """Only a host, if it takes turns."""
    uuid: str
    mac: str

    @property
    def host(self) -> str:
        return self.seat.host
