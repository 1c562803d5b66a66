"""A step: one thing that a device must have, and how to read, apply and undo it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, ClassVar, Dict, Iterable, Mapping

from .commands import wait_until
from .context import Device
from .errors import DeviceError, FailedCheckError

State = Dict[str, Any]
"""Named aspects of a device, such as {"mtu": 9000}. One that is absent counts as None."""


class Step(ABC):
    """Each subclass is a dataclass in `steps/`, whose fields JSON can hold.

    Devices keep the steps that can be undone in their records, so those keep their module, their
    name and their fields from one release to the next.
    """

    identity_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that say what the step is about. The others say how that should be."""

    _name_in_documents: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls._name_in_documents = f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"

    @abstractmethod
    def read(self, device: Device) -> State:
        """The present state. Reading changes nothing."""

    @abstractmethod
    def wanted(self, device: Device) -> State:
        """The aspects of `read` that the plan cares about, with their planned values."""

    @abstractmethod
    def apply(self, device: Device) -> None:
        """Bring the wanted state about. This is called only when the present one differs."""

    def undo(self, device: Device) -> None:  # noqa: B027
        """Take back what `apply` did, once the plan has no step of this identity any more."""

    def confirm(self, device: Device, keep: bool) -> None:  # noqa: B027
        """Keep or revert a change that the step has made under a rollback timer."""

    def converge(self, device: Device) -> None:
        """Read, apply what differs, and read back. A step with several stages overrides this."""
        try:
            differences = self.differences(device)
        except (DeviceError, OSError) as error:  # `apply` may make what cannot be read yet
            if device.check:
                device.cannot_read(f"{self.title}: {error}")
                return
            differences = str(error)
        if not differences:
            return
        if not device.check:
            self.apply(device)
            if remaining := self.differences(device):
                raise DeviceError(f"applying it had no effect: {remaining}")
        device.changing(f"{self.title}: {differences}")

    def differences(self, device: Device) -> str:
        """Each actual value beside the expected one, or nothing if all agree."""
        present = self.read(device)
        return ", ".join(
            f"{aspect} is {shown(present.get(aspect))}, not {shown(value)}"
            for aspect, value in self.wanted(device).items()
            if present.get(aspect) != value
        )

    @property
    def title(self) -> str:
        """The step's kind and identity, such as "Link eth0"."""
        values = (getattr(self, name) for name in self.identity_fields)
        words = (" ".join(value) if isinstance(value, list) else str(value) for value in values)
        return " ".join((type(self).__name__, *words))

    @property
    def can_be_undone(self) -> bool:
        return type(self).undo is not Step.undo

    def as_document(self) -> dict[str, Any]:
        (document,) = as_documents([self])
        return document


class Check(Step):
    """A step that only reads. What differs is a failure, and in check mode it is drift."""

    def complaint(self, differences: str) -> str:
        """The message for these differences, with what they mean or what to do about them."""
        return differences

    def apply(self, device: Device) -> None:
        """A check has nothing to set."""

    def converge(self, device: Device) -> None:
        if differences := self.differences(device):
            raise FailedCheckError(self.complaint(differences))


class SystemCheck(Check):
    """A check of what system a machine runs. It comes first in every scope that changes one."""


class AwaitedCheck(Check):
    """A check of what takes a while to come about, such as a session. Check mode does not wait."""

    def seconds_to_wait(self, device: Device) -> int:
        return device.options.bgp_timeout

    def converge(self, device: Device) -> None:
        seconds = 0 if device.check else self.seconds_to_wait(device)
        if wait_until(lambda: not self.differences(device), seconds, 1):
            return
        if differences := self.differences(device):
            raise FailedCheckError(self.complaint(differences))


def as_documents(steps: Iterable[Step]) -> list[dict[str, Any]]:
    return [{"step": step._name_in_documents, **step.__dict__} for step in steps]


def step_from_document(document: Mapping[str, Any]) -> Step:
    fields = dict(document)
    name = fields.pop("step")
    module, _, kind = name.partition(".")
    try:
        step = getattr(import_module(f".steps.{module}", __package__), kind)(**fields)
    except (ImportError, AttributeError, TypeError) as error:
        raise DeviceError(f"this program does not know the step {name}: {error}") from None
    if not isinstance(step, Step):
        raise DeviceError(f"this program does not know the step {name}")
    return step


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    return "none" if value in (None, "") else str(value)
