"""How much a change disturbs. Whoever renders a file says what a change to it takes."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hetero_iac.values.base import Choice


class Impact(Choice):
    """How disruptive a change is, from the least to the most."""

    NONE = "none"
    HITLESS = "hitless"
    LINK_FLAP = "link-flap"
    DESKTOP_RESTART = "desktop-restart"
    REBOOT = "reboot"
    POWER_CYCLE = "power-cycle"
    DESTRUCTIVE = "destructive"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def words(self) -> str:
        return self.replace("-", " ")


_RANKS = {impact: rank for rank, impact in enumerate(Impact)}


class Effect(NamedTuple):
    impact: Impact
    why: str | None = None
    by_files: bool = True
    """True if it comes about only through the build's files, and so not where none changes."""
    interrupts: bool = False
    """True if a switch makes this change only with the approval interrupt:FABRIC."""


NOTHING = Effect(Impact.NONE)
NOT_SHIPPED = Effect(Impact.NONE, "no device gets a different file")
LIVE = Effect(Impact.HITLESS)

NEW_MTU = Effect(Impact.LINK_FLAP, "a port is reset for a new MTU")
NEW_SESSIONS = Effect(Impact.LINK_FLAP, "BGP sessions start again")
RETRAINED = Effect(Impact.LINK_FLAP, "the link trains again")
NEW_BUFFERS = Effect(Impact.LINK_FLAP, "the switches' buffers and forwarding are set up again")
REHOUSED = Effect(
    Impact.LINK_FLAP, "it loses its connections to the hosts that it reached", by_files=False
)
NEW_SHELL = Effect(Impact.POWER_CYCLE, "a new FPGA shell loads after a cold start")
STOP_FIRST = Effect(Impact.DESKTOP_RESTART, "it has to be stopped first")
NEXT_START = Effect(Impact.DESKTOP_RESTART, "a desktop takes this at its next start")
LEFT_BY_DESKTOPS = Effect(Impact.DESKTOP_RESTART, "it stops the desktops that move away")
NEW_DRIVER = Effect(Impact.REBOOT, "a new driver loads at boot")
KERNEL_OPTIONS = Effect(Impact.REBOOT, "the kernel takes its options at boot")
IDLE_FIRST = Effect(Impact.REBOOT, "all work on the cards has to stop, as for a reboot")
NEW_FIRMWARE = Effect(Impact.POWER_CYCLE, "a card takes its firmware settings at a cold start")
NEW_IMAGE = Effect(Impact.DESTRUCTIVE, "installing an image erases the card")
NEW_SWITCH_OS = Effect(Impact.DESTRUCTIVE, "installing another OS erases it", by_files=False)
DISK_SET_ASIDE = Effect(Impact.DESTRUCTIVE, "its disk is set aside, and no later desktop gets it")
DISK_LEFT_BEHIND = Effect(Impact.DESTRUCTIVE, "its disk stays behind")
RUN_ANEW = Effect(Impact.DESTRUCTIVE, "its pods are deleted, and it starts anew")

FileEffect = Effect | Callable[[str | None, str], Effect]
"""What it takes to write a file, or a function of its old text, if any, and its new one."""


def by_hand(impact: Impact, why: str) -> Effect:
    """The effect of work that people do, such as moving a plug."""
    return Effect(impact, why, by_files=False)


def worst(effects: Iterable[Effect]) -> Effect:
    """The most disruptive effect or, among equals, the first that gives a reason."""
    return max(effects, key=lambda effect: (effect.impact.rank, bool(effect.why)), default=NOTHING)
