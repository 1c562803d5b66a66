"""GPUs and FPGAs on compute nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from hetero_iac.catalog import hypervisor_platform
from hetero_iac.catalog.compute import FpgaRuntime
from hetero_iac.catalog.gpus import Mode
from hetero_iac.device.versions import major_of
from hetero_iac.diagnostics import Severity, listed, quoted
from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.nodes.gpu_drivers import driver_of
from hetero_iac.plan.nodes.mig import profiles_of, solve
from hetero_iac.plan.nodes.scale_up import island_of
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.rule import Finding, rule

# The first and last branches of NVIDIA's data-centre driver for each architecture.
_FIRST_BRANCH = {"Turing": 410, "Ampere": 450, "Ada": 520, "Hopper": 520, "Blackwell": 570}
_LAST_BRANCH = {"Kepler": 470, "Maxwell": 580, "Pascal": 580, "Volta": 580}


@rule(Severity.ERROR)
def mig_layout_impossible(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A `mig` layout names a profile or GPU that is not there, does not fit the GPU, or is given to
    a hypervisor.

    Why it matters: the driver could not create the instances. Each profile can start only at
    certain slices, so it is not enough that their sizes add up.

    Fix: use the profiles or the smaller layout that the hint gives. On a hypervisor remove `mig`,
    since the instances follow from the pools' vGPU types.
    """
    for node in _one_of_each_group(plan):
        for entry, gpus in enumerate(node.gpus):
            origin, profiles = ("nodes", node.group, "gpus", entry, "mig"), profiles_of(gpus.model)
            if gpus.mig and node.hypervisor:
                message = "on a hypervisor, MIG instances follow from the pools' vGPU types"
                yield Finding(origin, message, "remove it")
            elif gpus.mig and not profiles:
                yield Finding(origin, f"the {gpus.model.name} has no MIG")
            for index, counts in gpus.mig.items() if profiles else ():
                if index >= gpus.total:
                    yield Finding(
                        origin, f"there is no GPU {index}: they are 0 to {gpus.total - 1}"
                    )
                for name in counts.keys() - profiles.keys():
                    message = f"the {gpus.model.name} has no MIG profile {quoted(name)}"
                    yield Finding(
                        (*origin, name), message, f"use {listed(profiles, 'or', most=24)}"
                    )
                if counts.keys() <= profiles.keys() and solve(profiles, counts) is None:
                    layout = listed(f"{count} x {name}" for name, count in counts.items())
                    fewer = (
                        Counter(counts) - Counter({name: n})
                        for n in range(1, 9)
                        for name in reversed(list(counts))
                    )
                    kept = next((layout for layout in fewer if solve(profiles, layout)), None)
                    hint = (
                        kept and f"{listed(f'{n} x {name}' for name, n in kept.items())} would fit"
                    )
                    yield Finding(
                        origin, f"{layout} do not fit one {gpus.model.name}", hint or None
                    )


@rule(Severity.ERROR)
def drivers_differ(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A node group or an NVLink domain has two `driver` versions for one maker's GPUs.

    Why it matters: a host loads one driver for all of them, and the hosts of an NVLink domain must
    run the same one.

    Fix: give all these `gpus` entries the same `driver`.
    """
    sets = [(f"the group {quoted(node.group)}", [node]) for node in _one_of_each_group(plan)]
    sets += [
        (f"the domain {quoted(name)}", [plan.nodes[h] for h in d.hosts])
        for name, d in plan.domains.items()
    ]
    for title, nodes in sets:
        by_maker: dict[str, dict[str, str]] = defaultdict(dict)
        for node in nodes:
            for gpus in node.gpus:
                if gpus.driver and (gpus.model.is_nvidia or driver_of(node, gpus)):
                    by_maker[gpus.model.resource.partition("/")[0]][gpus.driver] = node.group
        for drivers in (drivers for drivers in by_maker.values() if len(drivers) > 1):
            origin = ("nodes", list(drivers.values())[-1], "gpus")
            yield Finding(origin, f"{title} has the drivers {listed(drivers)}", "use one")


@rule(Severity.WARNING)
def driver_lacks_gpu(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The branch of a `driver` is older than the GPU, or has dropped it.

    Why it matters: the driver would install, and find no GPU that it runs. The table of branches is
    unverified, so this only warns.

    Fix: set `driver` to a version in the range that the hint gives, or waive this if its release
    notes list the GPU.
    """
    for node in _one_of_each_group(plan):
        for entry, gpus in enumerate(node.gpus):
            if not gpus.driver:
                continue
            branch, family = major_of(gpus.driver), gpus.model.architecture or ""
            origin = ("nodes", node.group, "gpus", entry, "driver")
            message = f"driver {gpus.driver} does not run the {gpus.model.name}"
            last_vgpu = gpus.model.vgpu and gpus.model.vgpu.last_branch
            if (other := driver_of(node, gpus)) and branch not in other.branches:
                yield Finding(
                    origin, message, f"give its kernel module's version, like {other.example}"
                )
            elif last_vgpu and branch > last_vgpu and _has_vgpus(plan, node, gpus.model.name):
                message = f"the vGPU Manager {gpus.driver} has dropped the {gpus.model.name}"
                yield Finding(origin, message, f"use branch {last_vgpu} or earlier")
            elif branch < (first := _FIRST_BRANCH.get(family, branch)):
                yield Finding(origin, message, f"use branch {first} or later")
            elif branch > (last := _LAST_BRANCH.get(family, branch)):
                yield Finding(origin, message, f"use branch {last} or earlier")


def _has_vgpus(plan: Plan, node: Node, model: str) -> bool:
    shares = (
        share for pool in plan.unlike_pools_on(node.name) for share in pool.options[node.name]
    )
    return any(share.mode is Mode.VGPU and share.model.name == model for share in shares)


@rule(Severity.WARNING)
def step_left_to_you(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A setting asks for something that the tool does not do on this hardware.

    Why it matters: the update succeeds, but the feature does not work until that step is done.
    Examples are some makers' GPU drivers, the base of a two-stage FPGA card, and Fabric Manager for
    GPUs that are passed through.

    Fix: take the step that the hint names and waive this, or remove the key.
    """
    for node in _one_of_each_group(plan):
        origin = ("nodes", node.group)
        for entry, gpus in enumerate(node.gpus):
            if gpus.driver and not gpus.model.is_nvidia and not driver_of(node, gpus):
                message = f"no driver is installed for the {gpus.model.name}"
                yield Finding((*origin, "gpus", entry, "driver"), message, "install it yourself")
        direct = plan.gpudirect_of(node)
        if direct and direct.storage and not any(gpus.model.is_nvidia for gpus in node.gpus):
            message = "GPUDirect Storage is set up for NVIDIA's GPUs only"
            yield Finding((*origin, "gpudirect", "storage"), message, "remove the key")
        for entry, cards in enumerate(node.fpgas):
            if cards.spec.flash and cards.model.two_stage:
                message = f"the base of the {cards.model.name} is not flashed"
                yield Finding((*origin, "fpgas", entry, "flash"), message, "flash it yourself")
    yield from _passthrough_without_nvswitches(plan)
    yield from _shared_without_device_acl(plan)


def _shared_without_device_acl(plan: Plan) -> Iterator[Finding]:
    """libvirt lets QEMU open only the render node, and NVIDIA's own driver needs more."""
    for name, pool in plan.pools.items():
        hypervisors = (
            plan.nodes[seat.host].hypervisor
            for seat in pool.seats.values()
            if seat.share and seat.share.mode is Mode.SHARED and seat.share.model.is_nvidia
        )
        if any(
            hypervisor and hypervisor_platform(hypervisor.kind).runs_linux
            for hypervisor in hypervisors
        ):
            yield Finding(
                ("desktop_pools", name, "profile" if pool.spec.profile else "workload"),
                "on NVIDIA's own driver, QEMU may not open the devices that `shared` needs",
                "add /dev/nvidiactl, /dev/nvidia-modeset and /dev/nvidiaN to "
                "`cgroup_device_acl` in qemu.conf",
            )


def _passthrough_without_nvswitches(plan: Plan) -> Iterator[Finding]:
    """CUDA in such a guest may wait for a fabric, which nothing sets up."""
    for name, pool in plan.pools.items():
        hosts = {
            seat.host
            for seat in pool.seats.values()
            if seat.share and seat.share.mode is Mode.PASSTHROUGH and seat.share.model.interconnect
        }
        for node in (plan.nodes[host] for host in sorted(hosts)):
            if (island := island_of(node)) and island.switched:
                yield Finding(
                    ("desktop_pools", name, "profile"),
                    f"the GPUs of {quoted(node.group)} are passed through without their NVSwitches",
                    "run Fabric Manager in a service VM, or turn NVLink off in the guests",
                )


@rule(Severity.ERROR)
def acs_both_on_and_off(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A node group has GPUDirect, and also a hypervisor or a card that needs PCIe ACS, such as the
    MA35D.

    Why it matters: GPUDirect on bare metal turns ACS off, while VMs with devices and those cards
    need it on.

    Fix: set `gpudirect: false`, or put the two uses on different groups.
    """
    for node in _one_of_each_group(plan):
        if not plan.gpudirect_of(node):
            continue
        cards = [f"the {fpgas.model.name}" for fpgas in node.fpgas if fpgas.model.needs_acs]
        if rivals := ["its hypervisor"] * bool(node.hypervisor) + cards:
            message = (
                f"{quoted(node.group)} needs ACS off for GPUDirect, and on for {listed(rivals)}"
            )
            yield Finding(("nodes", node.group, "gpudirect"), message, "set `gpudirect: false`")


@rule(Severity.WARNING)
def nic_outruns_pcie(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The ports of a NIC or DPU are faster together than its PCIe slot.

    Why it matters: the host cannot fill the links that are bought for it.

    Fix: correct `pcie` on the group or its `nics` entry, use a faster slot, or lower the ports'
    `speed`.
    """
    for node in _one_of_each_group(plan):
        cards = Counter[tuple[str, str]]()
        for nic in node.nics:
            first_port = nic.position - nic.plane  # a NIC has a port on each plane
            card = nic.device if nic.device != nic.host else f"NIC {first_port}"
            cards[nic.fabric, card] += nic.speed
        for (fabric, card), speed in cards.items():
            own = plan.dpus[card].model.pcie if card in plan.dpus else None
            slots = filter(None, (plan.spec.nodes[node.group].nics[fabric].pcie or node.pcie, own))
            if (
                slot := min(slots, key=lambda profile: profile.gigabytes, default=None)
            ) and speed > slot.gigabytes * 8:
                yield Finding(
                    ("nodes", node.group, "nics", fabric, "pcie"),
                    f"a card has {speed}G of ports, and PCIe {slot} "
                    f"carries {slot.gigabytes * 8:.0f}G",
                )


@rule(Severity.ERROR)
def fpga_shell_mismatch(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """An FPGA card's `shell` is missing or is another card's, or its `bitstream` was built for
    another shell.

    Why it matters: a bitstream loads only on the shell that it was built for, and the shell also
    names the card's resource.

    Fix: give a `shell` of this model, and rebuild the bitstream for it. Changing a card's shell
    takes a power cycle. For a card without shells, remove `shell`, `bitstream` and `flash`.
    """
    for node in _one_of_each_group(plan):
        for entry, cards in enumerate(node.fpgas):
            origin, model, given = ("nodes", node.group, "fpgas", entry), cards.model, cards.spec
            if model.runtime is FpgaRuntime.OPAE:
                continue  # opae_mismatch judges these
            if not model.shell_prefix:
                for key in ("shell", "bitstream", "flash"):
                    if getattr(given, key):
                        yield Finding(
                            (*origin, key), f"the {model.name} takes no `{key}`", "remove it"
                        )
            elif not cards.shell:
                message = f"the {model.name} needs `shell`, which also names its resource"
                yield Finding(origin, message, f"it starts with {model.shell_prefix}")
            elif not cards.shell.startswith(model.shell_prefix):
                message = f"{cards.shell} is not a shell of the {model.name}"
                yield Finding((*origin, "shell"), message, f"those start with {model.shell_prefix}")
            elif given.bitstream and given.bitstream.shell != cards.shell:
                yield Finding(
                    (*origin, "bitstream", "shell"),
                    f"the bitstream is for {given.bitstream.shell}, "
                    f"and the cards run {cards.shell}",
                    "rebuild it, or change the cards' shell, which takes a power cycle",
                )


def _one_of_each_group(plan: Plan) -> Iterator[Node]:
    """Gives one node for each server model in each group."""
    return iter(
        {(n.group, n.model.name if n.model else None): n for n in plan.nodes.values()}.values()
    )
