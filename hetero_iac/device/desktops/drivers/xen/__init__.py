"""The VMs of a XenServer or XCP-ng host, through xe."""

from __future__ import annotations

from collections import defaultdict

from ....errors import DeviceError
from ...description import Desktop
from ...driver import Machine, Mark
from ...remote_driver import Settings, removal_suffix
from .host import Record, XenHost

_FIELDS = (
    "uuid,name-label,power-state,resident-on,other-config,HVM-boot-params,"
    "VCPUs-at-startup,memory-static-max"
)
_DEVICE_MODELS = {"uefi": "qemu-upstream-uefi", "bios": "qemu-upstream-compat"}
_CLONED_FOR = "other-config:hetero-cloned-for"


class Xen(XenHost):
    def machines(self) -> list[Machine]:
        return self._machines({"is-control-domain": "false"}, {})

    def _machines(self, which: Record, whose: Record) -> list[Machine]:
        """In a pool, those of the other hosts are left out."""
        vifs = self._by_vm("vif", "MAC,network-uuid", whose)
        vgpus = self._by_vm("vgpu", "gpu-group-name-label,type-uuid", whose)
        disks = self._by_vm("vbd", "vdi-uuid", {**whose, "type": "Disk"})
        resetting = {record["uuid"] for record in self.records("vdi", "uuid", {"on-boot": "reset"})}
        machines = []
        for vm in self.records("vm", _FIELDS, which):
            uuid, other, off = vm["uuid"], _map(vm["other-config"]), vm["power-state"] == "halted"
            runs_on = vm["resident-on"] if vm["power-state"] == "running" else self.uuid
            # A copy of a desktop inherits its mark, which then names another VM.
            marked = other.get("hetero-vm") == uuid
            if (other["hetero-host"] if marked else runs_on) != self.uuid:
                continue
            mark = None
            if marked:
                persistent = other["hetero-persistent"] == "true"
                mark = Mark(other["hetero-estate"], persistent, other.get("hetero-image", ""))
            settings = {
                "vCPUs": int(vm["VCPUs-at-startup"]),
                "memory": int(vm["memory-static-max"]) >> 20,
                "firmware": _map(vm["HVM-boot-params"]).get("firmware", "bios"),
                "network": vifs[uuid],
                "GPU": vgpus[uuid],
                "persistence": resetting.isdisjoint(disk for (disk,) in disks[uuid]),
            }
            machines.append(Machine(vm["name-label"], uuid, off, mark, settings))
        return machines

    def _by_vm(self, kind: str, fields: str, where: Record) -> dict[str, list[tuple[str, ...]]]:
        found = defaultdict(list)
        for record in self.records(kind, f"vm-uuid,{fields}", where):
            found[record["vm-uuid"]].append(tuple(record[field] for field in fields.split(",")))
        return found

    def read_revision(self, image: str) -> str:
        """A template cannot be started, so a new image is a new template."""
        return self.only("template", image)["uuid"]

    def settings(self, desktop: Desktop) -> Settings:
        network, gpu = desktop.network, self.share_of(desktop)
        return {
            "vCPUs": desktop.vcpus,
            "memory": desktop.mebibytes,
            "firmware": desktop.firmware,
            "network": [(network.mac, self.network_uuid(network))] if network else [],
            "GPU": [(self.group_name(self.address(gpu)), self.vgpu_type(gpu))] if gpu else [],
            "persistence": desktop.persistent,
        }

    def clone(self, desktop: Desktop, mark: Mark) -> Machine:
        arguments: dict[str, object] = {"template": mark.image, "new-name-label": desktop.name}
        if self.host.storage:
            arguments["sr-uuid"] = self.only("sr", self.host.storage)["uuid"]
        uuid = self.xe("vm-install", arguments)
        self._mark(uuid, mark)
        for disk in self._disks(uuid):
            self.xe("vdi-param-set", {"uuid": disk, "name-label": desktop.name, _CLONED_FOR: uuid})
        found = self._machines({"uuid": uuid}, {"vm-uuid": uuid})
        if not found:
            raise DeviceError("the host does not list its clone")
        return found[0]

    def mark(self, machine: Machine, mark: Mark) -> None:
        self._mark(machine.handle, mark)

    def _mark(self, uuid: str, mark: Mark) -> None:
        entries = {**mark._asdict(), "persistent": str(mark.persistent).lower()}
        entries.update(host=self.uuid, vm=uuid)
        other = {f"other-config:hetero-{key}": value for key, value in entries.items()}
        self.xe("vm-param-set", {"uuid": uuid, "affinity": self.uuid, **other})

    def configure(self, machine: Machine, desktop: Desktop, aspects: list[str]) -> None:
        vm, owned = {"uuid": machine.handle}, {"vm-uuid": machine.handle}
        if "vCPUs" in aspects:
            # The number at start-up may at no point exceed the maximum.
            self.xe("vm-param-set", {**vm, "VCPUs-at-startup": 1})
            # One socket, since desktop Windows uses two at most.
            for key in ("VCPUs-max", "VCPUs-at-startup", "platform:cores-per-socket"):
                self.xe("vm-param-set", {**vm, key: desktop.vcpus})
        if "memory" in aspects:
            limits = ("static-min", "dynamic-min", "dynamic-max", "static-max")
            self.xe(
                "vm-memory-limits-set", {**vm, **dict.fromkeys(limits, desktop.mebibytes << 20)}
            )
        if "firmware" in aspects:
            self.xe("vm-param-set", {**vm, "HVM-boot-params:firmware": desktop.firmware})
            model = _DEVICE_MODELS[desktop.firmware]
            self.xe("vm-param-set", {**vm, "platform:device-model": model})
        if "network" in aspects:
            self._destroy_all("vif", owned)
            if network := desktop.network:
                where = {"network-uuid": self.network_uuid(network), "device": 0}
                self.xe("vif-create", {**owned, **where, "mac": network.mac})
        if "GPU" in aspects:
            self._destroy_all("vgpu", owned)
            if gpu := self.share_of(desktop):
                group = self.only("gpu-group", self.group_name(self.address(gpu)))["uuid"]
                kind = {"gpu-group-uuid": group, "vgpu-type-uuid": self.vgpu_type(gpu)}
                self.xe("vgpu-create", {**owned, **kind})
        if "persistence" in aspects:
            on_boot = "persist" if desktop.persistent else "reset"
            # A disk that someone attached later is never reset.
            cloned = self._cloned_disks(machine)
            for disk in self._disks(machine.handle) if desktop.persistent else cloned:
                self.xe("vdi-param-set", {"uuid": disk, "on-boot": on_boot})

    def start(self, machine: Machine) -> None:
        self.xe("vm-start", {"uuid": machine.handle, "on": self.uuid})

    def ask_to_shut_down(self, machine: Machine) -> None:
        self.xe("vm-shutdown", {"uuid": machine.handle})

    def power_off(self, machine: Machine) -> None:
        self.xe("vm-shutdown", {"uuid": machine.handle, "force": "true"})

    def remove(self, machine: Machine, mark: Mark) -> None:
        """Not by vm-uninstall, which would take every attached disk with it."""
        doomed = [] if mark.persistent else self._cloned_disks(machine)
        for disk in self._disks(machine.handle) if mark.persistent else ():
            name = f"{machine.name}.{removal_suffix()}"
            self.xe("vdi-param-set", {"uuid": disk, "name-label": name})
        self.xe("vm-destroy", {"uuid": machine.handle})
        for disk in doomed:
            self.xe("vdi-destroy", {"uuid": disk})

    def _disks(self, vm: str) -> list[str]:
        found = self.records("vbd", "vdi-uuid", {"vm-uuid": vm, "type": "Disk"})
        return [record["vdi-uuid"] for record in found]

    def _cloned_disks(self, machine: Machine) -> list[str]:
        """Those still attached: a copy of one carries the same label."""
        labelled = self.records("vdi", "uuid", {_CLONED_FOR: machine.handle})
        return sorted({record["uuid"] for record in labelled} & set(self._disks(machine.handle)))

    def _destroy_all(self, kind: str, where: Record) -> None:
        for record in self.records(kind, "uuid", where):
            self.xe(f"{kind}-destroy", {"uuid": record["uuid"]})


DRIVER = Xen


def _map(text: str) -> Record:
    return {key: value for key, _, value in (entry.partition(": ") for entry in text.split("; "))}
