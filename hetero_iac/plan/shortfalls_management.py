"""What planning could not do for the management network."""

from hetero_iac.plan.shortfalls import Shortfall


class UnusableInventoryValue(Shortfall):
    message: str
    hint: str | None


class ManagementSubnetFull(Shortfall):
    wanted: int
    """The subnet has to hold this many addresses, with those of the site's own hosts."""


class TooFewManagementPorts(Shortfall):
    wanted: int
    ports_each: int
    switches: int
