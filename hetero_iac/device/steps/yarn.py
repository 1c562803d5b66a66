"""Steps for YARN, whose main files stay the site's."""

from __future__ import annotations

from dataclasses import dataclass

from ..context import Device
from ..step import State, Step

_END = "</configuration>"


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
        device.run("runuser", "-u", "yarn", "--", "yarn", "rmadmin", "-refreshQueues")
        device.records.write_note(self.title, self.digest)
