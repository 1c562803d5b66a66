"""NVIDIA Cumulus Linux. NVUE owns the accounts, so the first-boot script goes through it too."""

from collections.abc import Iterator

from hetero_iac.plan.model import ManagementSwitch
from hetero_iac.render.backends import Refusal
from hetero_iac.render.device import Rendered
from hetero_iac.render.fabric.switches.cumulus import STARTUP, version_and_name_refusals
from hetero_iac.render.fabric.switches.nvue_spelling import spelling_of
from hetero_iac.render.fabric.switches.serializers import as_nvue
from hetero_iac.render.fabric.switches.snippets import Tree
from hetero_iac.render.formats import fill
from hetero_iac.render.management.switches.intent import (
    VLAN,
    Bridging,
    FirstBoot,
    pushed_by_driver,
)

_BRIDGE = "br_default"


def first_boot(boot: FirstBoot) -> str:
    keys: Tree = {
        f"hetero-iac-{number}": {"type": key.type, "key": key.data}
        for number, key in enumerate(boot.keys, start=1)
    }
    account = {"role": "system-admin", "hashed-password": "*", "ssh": {"authorized-key": keys}}
    system = {"hostname": boot.switch.name, "aaa": {"user": {boot.user: account}}}
    tree = (_config(boot.bridging) if boot.bridging else {}) | {"system": system}
    return fill("first-boot-cumulus.sh", boot=boot, patch=as_nvue(tree))


def render(bridging: Bridging) -> Rendered:
    return pushed_by_driver(bridging.switch, STARTUP, as_nvue(_config(bridging)))


def refusals(switch: ManagementSwitch) -> Iterator[Refusal]:
    return version_and_name_refusals(switch)


def _config(bridging: Bridging) -> Tree:
    interfaces: Tree = {
        name: {
            "type": "swp",
            "description": description,
            "link": {"state": {"up": {}}},
            "bridge": {"domain": {_BRIDGE: {"access": VLAN}}},
        }
        for name, description in bridging.ports.items()
    }
    config: Tree = {
        "system": {"hostname": bridging.switch.name},
        "bridge": {"domain": {_BRIDGE: {"vlan": {str(VLAN): {}}}}},
        "interface": interfaces,
    }
    if in_band := bridging.in_band:
        address = spelling_of(bridging.switch).addressed(None, address={in_band.address: {}})
        interfaces[f"vlan{VLAN}"] = {"type": "svi", "vlan": VLAN, **address}
        if in_band.gateway:
            via = {in_band.gateway: {"type": "ipv4-address"}}
            default = {"0.0.0.0/0": {"address-family": "ipv4-unicast", "via": via}}
            config["vrf"] = {"default": {"router": {"static": default}}}
    return config
