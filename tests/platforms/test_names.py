"""No code outside a platform's own modules, its data and the lab asks for it by name."""

import ast
import re
from importlib.util import find_spec

import pytest

from hetero_iac.catalog.platform_names import Distro, HypervisorKind, NicModel, Os, SchedulerKind
from tests.support.needs import ROOT

PACKAGE = ROOT / "hetero_iac"
BACK_ENDS = {
    Os: "fabric.switches",
    HypervisorKind: "desktops.hypervisors",
    SchedulerKind: "schedulers",
    NicModel: "nodes.nics",
    Distro: "nodes.distros",
}
MODULES = {name.module for kind in BACK_ENDS for name in kind.known()}
# These are also a maker of GPUs and an ordinary word, so they count only as a whole text.
AMBIGUOUS = {"nvidia", "generic"}
WORDS = sorted(MODULES - AMBIGUOUS | {"ubuntu", "connectx"})
NAME = re.compile(f"(?i)(?<![a-z])({'|'.join(WORDS).replace('_', '[-_ ]')})(?![a-z])")

# The helpers of one platform that are not named for it.
OWN_HELPERS = (
    "device/steps/apt.py",
    "device/steps/dnf.py",
    "device/desktops/drivers/xen",
    "render/desktops/domain.py",
    "device/switches/config_db.py",
)
# What release 0.1 made public or stored under a platform's name.
KEPT_FROM_0_1 = {
    "catalog/models.py": {"SonicCages", "sonic", "sonic_cable_lengths", "eos_aliases"},
    "rules/fabric/platforms.py": {"frr_has_no_qos"},
    "rules/schedulers/clusters.py": {"yarn_lacks_fpga_plugin", "slurm_node_unsized"},
    "render/schedulers/kubernetes.py": {"volcano.sh/nodegroup-name"},
}
INTERCONNECTS = {
    "NVLink-[1-5]|Infinity-Fabric(-4)?|Gaudi-[23]-Ethernet",
    "use NVLink-1 to NVLink-5, Infinity-Fabric, Infinity-Fabric-4, Gaudi-2-Ethernet "
    "or Gaudi-3-Ethernet",
}
# These use such a word for something else, or advise on a value that no platform has.
NO_CHOICE_OF_PLATFORM = {
    "render/desktops/access/horizon.py": {"MANAGE_BY_VSPHERE_CLIENT"},  # a value of Horizon's API
    "render/steps.py": {"Before=frr.service"},  # the daemon, which hosts run too
    "catalog/gpus.py": {"on Hyper-V use `sriov` (GPU-P) or `passthrough` (DDA)", *INTERCONNECTS},
    "spec/fabric.py": {"ConnectX and BlueField NICs do not speak it"},
    "spec/file_kinds.py": {"SLURM_TOPOLOGY", "Slurm's topology.conf", "SONiC's config_db.json"},
    "spec/cable_formats/columns.py": {"SONIC_LAB"},
    "device/steps/card_image.py": {"\nubuntu_PASSWORD="},  # a key of BlueField's bf.cfg
    # Hosts and switches of every system route with FRR.
    "device/steps/evpn.py": {"FRR has no `"},
    "render/nodes/host_bgp.py": {
        "FRR",
        "FrrConfiguration",
        "hetero_iac.device.steps.frr",
        "host-frr.conf",
    },
    "render/nodes/distros/__init__.py": {"FRR"},
    "device/steps/gpus.py": {"nvidia"},  # the GPUs' kernel module
    "device/steps/desktops.py": {"desktops.drivers.kvm"},  # for a step that only KVM renders
    "device/desktops/windows/guests.py": {"drivers.kvm.guest_agent"},  # only KVM has windows
}


def names_in(source):
    """The identifiers, imports and texts that name a platform. Documentation may."""
    tree = ast.parse(source)
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if getattr(call.func, "id", "") == "doc":
            prose.add(id(call.args[0]))
        prose |= {id(keyword.value) for keyword in call.keywords if keyword.arg == "help"}
    found = set()
    for node in (node for node in ast.walk(tree) if id(node) not in prose):
        for field in ("id", "attr", "name", "module", "arg", "value"):
            if isinstance(text := getattr(node, field, None), str):
                imported = isinstance(node, ast.alias | ast.ImportFrom) and text.split(".")[-1]
                spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
                if NAME.search(text) or NAME.search(spaced) or (imported or text) in AMBIGUOUS:
                    found.add(text)
    return found


def is_exempt(path):
    stems = [part.removesuffix(".py") for part in path.split("/")]
    own = any(re.fullmatch(f"({'|'.join(MODULES)})(_.*)?", stem) for stem in stems)
    return own or path.startswith(("lab/", *OWN_HELPERS)) or stems[-1] == "release_0_1"


def test_no_platform_is_named_outside_its_own_modules():
    paths = [path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py")]
    found = {path: names_in((PACKAGE / path).read_text()) for path in paths if not is_exempt(path)}
    assert {
        path: names for path, names in found.items() if names
    } == KEPT_FROM_0_1 | NO_CHOICE_OF_PLATFORM


@pytest.mark.parametrize(
    "code",
    [
        "if kind == 'hyper-v': pass",
        "from hetero_iac.render.schedulers import slurm",
        "from hetero_iac.render.nodes.nics.nvidia import add_roce",
        "on_yarn = True",
        "hint = f'use KVM for {name}'",
        "model == 'generic'",
    ],
)
def test_a_name_is_noticed(code):
    assert names_in(code)


@pytest.mark.parametrize("kind", BACK_ENDS)
def test_every_platform_has_its_module(kind):
    names = [name for name in kind.known() if not (kind is Os and name.infiniband)]
    modules = [f"hetero_iac.render.{BACK_ENDS[kind]}.{name.module}" for name in names]
    assert modules and all(map(find_spec, modules))
