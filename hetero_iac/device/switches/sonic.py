"""Pushing to SONiC: a JSON patch after a checkpoint, to which a systemd timer returns."""

from __future__ import annotations

import json

from ..commands import temporary_file
from ..context import Device
from ..errors import DeviceError
from .config_db import Tables, merged, patch
from .driver import Switch

PLATFORMS = "/usr/share/sonic/device"
BGP_READS_AT_START = ("bgp_asn", "docker_routing_config_mode", "frr_mgmt_framework_config")
RESTART_BGP = ("systemctl", "restart", "bgp")


class Driver(Switch):
    """Never `config reload`, which stops all traffic."""

    rollback_seconds = 1800  # SONiC takes many minutes over a large patch

    def stage(self, wanted: str, previous: str | None) -> list[str]:
        self.wanted, running = json.loads(wanted), self.running()
        check_platform(self.device, running, self.wanted)
        target = merged(running, json.loads(previous or "{}"), self.wanted)
        self.operations = list(patch(running, target))
        before, after = (tables["DEVICE_METADATA"]["localhost"] for tables in (running, target))
        self.restarts_bgp = any(before.get(key) != after.get(key) for key in BGP_READS_AT_START)
        return [f"{operation['op']} {operation['path']}" for operation in self.operations]

    def discard(self) -> None:
        """The draft is only in memory."""

    def apply(self, seconds: int) -> None:
        self.device.run("config", "checkpoint", self.session)
        undo = f"config rollback {self.session}"
        undo += f" && {' '.join(RESTART_BGP)}" if self.restarts_bgp else ""
        timer = (f"--unit={self.session}", f"--on-active={seconds}", "--service-type=oneshot")
        self.device.run("systemd-run", *timer, "/bin/sh", "-c", undo)
        with temporary_file(json.dumps(self.operations, ensure_ascii=False), ".json") as path:
            self.device.run("config", "apply-patch", path)
        if self.restarts_bgp:
            self.device.run(*RESTART_BGP)
        running = self.running()
        if missing := next(patch(running, merged(running, {}, self.wanted)), None):
            raise DeviceError(f"after the patch, config_db differs at {missing['path']}")

    def roll_back(self) -> None:
        self.device.run("systemctl", "start", f"{self.session}.service")
        self.confirm()

    def confirm(self) -> None:
        self.device.run("systemctl", "stop", f"{self.session}.timer")
        self.device.run("config", "delete-checkpoint", self.session)

    def save(self) -> None:
        self.device.run("config", "save", "-y")

    def running(self) -> Tables:
        tables = self.device.run_json("sonic-cfggen", "-d", "--print-data")
        return {name: rows for name, rows in tables.items() if rows}


def check_platform(device: Device, running: Tables, wanted: Tables) -> None:
    """SONiC accepts wrong lanes, and a lossless port without headroom, and fails later."""
    metadata = running["DEVICE_METADATA"]["localhost"]
    folder = device.path(PLATFORMS) / metadata.get("platform", "")
    if (folder / "platform.json").is_file():
        cages = json.loads((folder / "platform.json").read_text()).get("interfaces", {})
        lanes = {
            cage["index"].split(",")[0]: set(cage["lanes"].split(",")) for cage in cages.values()
        }
        for port, row in wanted.get("PORT", {}).items():
            ours = set(row["lanes"].split(",")) if "lanes" in row else set()
            if lanes and not ours <= lanes.get(row.get("index"), set()):
                raise DeviceError(
                    f"{port} cannot have the lanes {row['lanes']} on {folder.name}: "
                    "check the switch's `model`, and its lanes in the catalog"
                )
    lookup = folder / metadata.get("hwsku", "") / "pg_profile_lookup.ini"
    if lookup.is_file() and metadata.get("buffer_model") != "dynamic":
        listed = {tuple(line.split()[:2]) for line in lookup.read_text().splitlines()}
        for port, length in wanted.get("CABLE_LENGTH", {}).get("AZURE", {}).items():
            speed = wanted["PORT"].get(port, {}).get("speed")
            if speed and (speed, length) not in listed:
                raise DeviceError(
                    f"{lookup} has no PFC headroom for {port}, at {speed} Mb/s over {length}: "
                    "use a HwSKU that has, or the dynamic buffer model"
                )
