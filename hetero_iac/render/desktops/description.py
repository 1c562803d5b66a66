"""A host and its desktops as JSON, for the hypervisors that are driven from the controller."""

from collections.abc import Callable
from typing import Any

from hetero_iac.catalog.gpus import Mode
from hetero_iac.plan.model import Desktop, Node, Plan
from hetero_iac.render.desktops.gpus import used_gpus
from hetero_iac.render.desktops.hypervisors import DESKTOPS_FOLDER
from hetero_iac.render.formats import Files, as_json
from hetero_iac.values.quantities import MIB


def describe(plan: Plan, node: Node, storage: str | None, spell: Callable[[str], str]) -> Files:
    """`storage` is the default, and `spell` turns a path of the spec into the platform's terms."""
    assert node.hypervisor
    storage = node.hypervisor.storage.path or storage
    host = {
        "estate": plan.spec.name,
        "name": node.name,
        "storage": storage and spell(storage),
        "gpus": [
            {**identity, "functions": share.most if share.mode is Mode.SRIOV else None}
            for identity, share, _ in used_gpus(plan, node)
        ],
    }
    desktops = sorted(plan.desktops_on(node.name), key=lambda each: each.name)
    return {
        "etc/hetero-iac/host.json": as_json(host),
        f"{DESKTOPS_FOLDER}/desktops.json": as_json([_desktop(each, spell) for each in desktops]),
    }


def _desktop(desktop: Desktop, spell: Callable[[str], str]) -> dict[str, Any]:
    spec, share = desktop.spec, desktop.seat.share
    assert spec.image.path
    return {
        "name": desktop.name,
        "uuid": desktop.uuid,
        "image": spell(spec.image.path),
        "persistent": spec.persistent,
        "vcpus": spec.vcpus,
        "mebibytes": spec.memory // MIB,
        "firmware": spec.firmware.value,
        "network": spec.network and {**spec.network.model_dump(), "mac": desktop.mac},
        "gpu": share
        and {
            "mode": share.mode.value,
            "model": share.model.name,
            "index": desktop.seat.gpu,
            "type": share.type and share.type.full_name,
            "mebibytes": share.memory // MIB,
        },
    }
