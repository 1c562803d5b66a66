"""The journals that release 0.1 left on devices, read as today's records.

A journal had a line of shell for each step: "undo COMMAND" for what to take back once the step
had left the plan, and "ran COMMAND" for what could not be read back.
"""

from __future__ import annotations

import re
from typing import Callable

from .records import RecordFile
from .step import Step
from .steps.fpgas import flash_note
from .steps.ipsec import IpsecConnections, IpsecOffload
from .steps.network import Address, Route, SourceRule, TlsOffload, VirtualFunctions
from .steps.nvme import NvmePath
from .steps.opensm import SubnetManager
from .steps.ovs import Mirror, OvsSetting, RateLimit, RepresentorPort
from .steps.slurm import SlurmQos
from .steps.snap import SnapDisk, SnapMultipath, SnapPath
from .steps.switch_ports import PortSpeed
from .steps.system import HugePages, LineInFile, ServiceConfiguration
from .steps.yarn import XmlInclude, YarnQueues

# In these patterns, {} stands for a word. To be undone a step needs only its identity, so its
# other fields are left empty.
_UNDONE: dict[str, Callable[..., Step]] = {
    "ip address delete {} dev {}": lambda address, interface: Address(interface, address),
    "ip route delete {} via {} dev {} table {} metric {}": (
        lambda prefix, via, interface, table, metric: Route(
            prefix, via, interface, table, int(metric)
        )
    ),
    r"ip rule delete from {} table {} priority \d+": (
        lambda source, table: SourceRule(source, int(table))
    ),
    "write 0 /sys/class/net/{}/device/sriov_numvfs": lambda port: VirtualFunctions(port, 0),
    r"write 0 /sys/kernel/mm/hugepages/\S+": lambda: HugePages(0),
    "ethtool -K {} tls-hw-tx-offload off": TlsOffload,
    "forget_ipsec": lambda: IpsecConnections(""),
    "set_ipsec_offload no /dev/null": IpsecOffload,
    "nvme_disconnect {} {} {} {} {}": (
        lambda nqn, transport, portal, port, source: NvmePath(
            nqn, transport, portal, int(port), source
        )
    ),
    "in_snap spdk_rpc.py bdev_nvme_detach_controller nvme0 -n {} -t {} -f ipv4 -a {} -s {} -i {}": (
        lambda nqn, transport, portal, port, source: SnapPath(
            nqn, transport, portal, int(port), source
        )
    ),
    r"remove_disk \S+": lambda: SnapDisk(""),
    "ovs-vsctl del-port {}": lambda port: RepresentorPort(port, "", 0),
    "ovs-vsctl set interface {} ingress_policing_rate=0 .*": lambda port: RateLimit(port, 0),
    "remove_mirror {} {}": Mirror,
    "ovs-vsctl remove Open_vSwitch . other_config {}": lambda key: OvsSetting(key, ""),
    "systemctl stop {}.service": lambda unit: SubnetManager(unit, []),
    "drop_line {} (.*)": LineInFile,
    "sacctmgr --immediate delete qos {}": SlurmQos,
    r"sed -i \\\|{}\|d {}": lambda included, file: XmlInclude(file, included),
}
# Each gives a note's key and its value.
_RAN: dict[str, Callable[..., tuple[str, str]]] = {
    "restart {} {}": lambda unit, digest: (ServiceConfiguration(unit, digest).title, digest),
    "load_ipsec {}": lambda digest: (IpsecConnections(digest).title, digest),
    "yarn_refresh {}": lambda digest: (YarnQueues(digest).title, digest),
    "xbmgmt program -d {} --base --image {} --force": lambda card, shell: (flash_note(card), shell),
    "ethtool -s {} autoneg off speed {} lanes {}": (
        lambda port, speed, lanes: (
            PortSpeed(port, int(speed), int(lanes)).title,
            f"{speed} {lanes}",
        )
    ),
    "in_snap spdk_rpc.py bdev_nvme_set_multipath_policy .* -s {}": (
        lambda selector: (SnapMultipath(selector).title, selector)
    ),
}


def add_journal(record: RecordFile, section: str, text: str) -> None:
    """Other "ran" lines are of settings that are read back now, and need no note."""
    journal = record.journals.setdefault(section, [])
    for line in text.splitlines():
        for pattern, make_step in _UNDONE.items():
            if (words := _match(f"undo {pattern}", line)) is not None:
                journal.append(make_step(*words).as_document())
        for pattern, make_note in _RAN.items():
            if (words := _match(f"ran {pattern}", line)) is not None:
                record.notes.setdefault(*make_note(*words))


def _match(pattern: str, line: str) -> tuple[str, ...] | None:
    match = re.fullmatch(pattern.replace("{}", r"(\S+)"), line)
    return match.groups() if match else None
