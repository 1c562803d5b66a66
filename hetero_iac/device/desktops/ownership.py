"""Whose a VM or a disk is, and how it changes hands."""

from __future__ import annotations

from ..approvals import Action
from ..context import Device


def is_ours(device: Device, estate: str) -> bool:
    return estate in (device.estate, device.former_estate)


def require_take_over(device: Device, reason: str) -> None:
    device.approvals.require(f"{reason}, or else hand it over", Action.TAKE_OVER.of(device.name))


def require_not_later(device: Device, subject: str, generation: int, planned: int) -> None:
    if generation > planned:
        reason = f"{subject} is that of a later desktop of its name than the lock knows of"
        require_take_over(device, f"{reason}: restore the newer lock")


def require_ours(device: Device, subject: str, estate: str) -> None:
    """What another estate has on this host becomes ours only with approval."""
    if not is_ours(device, estate):
        advice = "if that is this estate's old name, give it as `renamed_from`"
        require_take_over(device, f"{subject} belongs to the estate {estate}: {advice}")
