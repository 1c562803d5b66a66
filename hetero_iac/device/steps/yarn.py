"""Steps for YARN, whose main files stay the site's."""

from __future__ import annotations

import json
from dataclasses import dataclass
from xml.etree import ElementTree

from ..approvals import Action
from ..context import Device
from ..errors import DeviceError
from ..step import Check, State, Step

_END = "</configuration>"
_QUEUES_FILE = "/etc/hadoop/conf/capacity-scheduler.xml"
_CAPACITY = "yarn.scheduler.capacity."
_LEAVING_NOTE = "YarnQueues leaving"


@dataclass
class XmlInclude(Step):
    """A Hadoop configuration file includes another, last, so that its values win."""

    file: str
    included: str

    identity_fields = ("file", "included")

    def read(self, device: Device) -> State:
        return {"included": self.included in device.read(self.file)}

    def wanted(self, device: Device) -> State:
        return {"included": True}

    def apply(self, device: Device) -> None:
        include = f'<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{self.included}"/>'
        device.write(self.file, device.read(self.file).replace(_END, f"\n{include}\n{_END}"))

    def undo(self, device: Device) -> None:
        lines = device.read(self.file).splitlines(keepends=True)
        device.write(self.file, "".join(line for line in lines if self.included not in line))


@dataclass
class ExecutorModule(Step):
    """The container executor's file has a section for this kind of device."""

    file: str
    module: str

    identity_fields = ("module",)

    def read(self, device: Device) -> State:
        return {"present": f"[{self.module}]" in device.read(self.file).splitlines()}

    def wanted(self, device: Device) -> State:
        return {"present": True}

    def apply(self, device: Device) -> None:
        text = device.read_if_present(self.file) or ""
        device.write(self.file, f"{text}\n[{self.module}]\nmodule.enabled=true\n")


@dataclass
class YarnQueues(Step):
    """The ResourceManager last took its queues from the file that has this digest."""

    digest: str

    def read(self, device: Device) -> State:
        return {"the loaded digest": device.records.note(self.title)}

    def wanted(self, device: Device) -> State:
        return {"the loaded digest": self.digest}

    def apply(self, device: Device) -> None:
        planned = device.read(_QUEUES_FILE)
        # YARN drops a queue only if it is stopped, which the file that drops it may say.
        stopped = "".join(
            f"<property><name>{_CAPACITY}{queue}.state</name><value>STOPPED</value></property>\n"
            for queue in sorted(_leaving_queues(device) - _queues_in(planned))
        )
        device.replace(_QUEUES_FILE, planned.replace(_END, stopped + _END))
        try:
            device.run("runuser", "-u", "yarn", "--", "yarn", "rmadmin", "-refreshQueues")
        finally:
            device.replace(_QUEUES_FILE, planned)
        device.records.write_note(_LEAVING_NOTE, "[]")
        device.records.write_note(self.title, self.digest)


@dataclass
class YarnQueueRemoval(Check):
    """Notes the queues that the new file drops, before it replaces the old one.

    Those of the site's own file, such as `default`, go only with an approval.
    """

    notice: str
    """The comment by which a file of ours is known."""

    def read(self, device: Device) -> State:
        present = device.read_if_present(_QUEUES_FILE)
        queues = _queues_in(present) if present else set()
        return {"leaving": sorted(queues - _queues_in(device.read_planned(_QUEUES_FILE)))}

    def wanted(self, device: Device) -> State:
        return {"leaving": []}

    def converge(self, device: Device) -> None:
        if not (leaving := self.read(device)["leaving"]):
            return
        if self.notice not in device.read(_QUEUES_FILE):
            reason = f"the spec's queues replace the site's {', '.join(leaving)}"
            device.approvals.require(reason, Action.TAKE_OVER.of(device.machine))
        noted = sorted({*leaving, *_leaving_queues(device)})
        device.records.write_note(_LEAVING_NOTE, json.dumps(noted))


def _leaving_queues(device: Device) -> set[str]:
    return set(json.loads(device.records.note(_LEAVING_NOTE) or "[]"))


def _queues_in(text: str) -> set[str]:
    """The paths of the queues in a capacity-scheduler.xml."""
    try:
        entries = ElementTree.fromstring(text).iter("property")
    except ElementTree.ParseError as error:
        raise DeviceError(f"{_QUEUES_FILE} is not XML: {error}") from None
    values = {entry.findtext("name", "").strip(): entry.findtext("value", "") for entry in entries}
    return {
        f"{key[len(_CAPACITY) : -len('.queues')]}.{child.strip()}"
        for key, children in values.items()
        if key.startswith(f"{_CAPACITY}root.") and key.endswith(".queues")
        for child in children.split(",")
        if child.strip()
    }
