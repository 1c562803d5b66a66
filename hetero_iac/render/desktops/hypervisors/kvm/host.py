"""KVM: a libvirt domain for each desktop, and what its host needs to run them."""

from collections.abc import Iterable

from hetero_iac.catalog.gpus import GpuModel, Mechanism, Mode, SriovDriver
from hetero_iac.device import REVISION
from hetero_iac.device.desktops.description import Gpu, Host, Image, VgpuSettings
from hetero_iac.device.desktops.drivers.kvm import system
from hetero_iac.device.desktops.drivers.kvm.disks import clones_folder, disk_path
from hetero_iac.device.desktops.drivers.kvm.gpu_xml import planned_attachment
from hetero_iac.device.sections import Section
from hetero_iac.device.steps.desktops import DiskOwners, IommuKernel
from hetero_iac.device.steps.system import Service, ServiceConfiguration
from hetero_iac.device.versions import numbers_of
from hetero_iac.plan.desktops.waking import wake_address
from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.model.desktops import without_window
from hetero_iac.plan.model.gpu_shares import Share
from hetero_iac.render.desktops import description
from hetero_iac.render.desktops.domain import domain_xml
from hetero_iac.render.desktops.guest_care import describe_care
from hetero_iac.render.desktops.vgpu_manager import add_manager_checks
from hetero_iac.render.desktops.windows import add_schedule
from hetero_iac.render.device import DESKTOPS_FOLDER, Rendered
from hetero_iac.render.formats import NOTICE, Files, digest, fill_shared
from hetero_iac.render.impact import KERNEL_OPTIONS, NEXT_START
from hetero_iac.spec.hypervisors import Hypervisor, VgpuInterface

_TOKEN_DISC = "/var/lib/hetero-iac/license-token.iso"
_BOOT_UNIT = "hetero-desktop.service"
_WATCH_UNIT = "hetero-desktop-watch.service"
_CARETAKER_UNIT = "hetero-desktop-caretaker.service"
_FIRST_VENDOR_VFIO_KERNEL = (6, 8)


def render(plan: Plan, node: Node, rendered: Rendered) -> None:
    seats = sorted(plan.seats_on(node.name).items())
    shares = {name: seat.share for name, seat in seats if seat.share}
    host = _describe(plan, node, shares)
    scratch = clones_folder(host, node.name, persistent=False)
    domains = _domains(plan, node, host, shares)
    rendered.effects |= dict.fromkeys(domains, NEXT_START)
    rendered.own |= domains | {
        "usr/local/sbin/hetero-desktop": fill_shared("hetero-desktop"),
        f"etc/systemd/system/{_BOOT_UNIT}": fill_shared(_BOOT_UNIT),
        # libvirt will not start a desktop whose throw-away overlay survived a power cut.
        "etc/tmpfiles.d/hetero-iac.conf": _lines([f'r! "{scratch}/*.TRANSIENT*"']),
    }
    add_manager_checks(plan, node, rendered)
    _add_kernel(rendered, shares.values() or _shares_in_reserve(plan, node))
    rendered.steps.add(
        Section.SERVICES,
        "Set the GPUs up at every boot, and run libvirt",
        Service(_BOOT_UNIT, start=False),
        Service("libvirtd.service"),
    )
    rendered.steps.add(Section.SERVICES, "Record whose the disks of release 0.1 are", DiskOwners())
    if host.needs_watcher():
        _add_watcher(rendered, node, host)
    if host.needs_caretaker():
        _add_caretaker(rendered)
    add_schedule(plan, node, rendered, host, _describe_gpu)
    description.add_desktops(rendered, host)


def _describe(plan: Plan, node: Node, shares: dict[str, Share]) -> Host:
    assert node.hypervisor
    host = description.describe(plan, node, "kvm", str)
    host.license_token_disc = _TOKEN_DISC if node.hypervisor.license_token else None
    host.images = _images_of_pools(plan, node)
    planned = {desktop.name: desktop for desktop in plan.desktops_on(node.name)}
    for desktop in host.desktops:
        describe_care(desktop, planned[desktop.name])
    for name, share in shares.items():
        if share.mode is Mode.VGPU:
            gpu = host.gpu_of(host.seats[name])
            gpu.vgpu = gpu.vgpu or _vgpu_settings(node.hypervisor, share)
            if gpu.vgpu.interface == VgpuInterface.MDEV:
                host.seats[name].mdev_uuid = str(plan.stable_uuid(f"mdev/{without_window(name)}"))
    return host


def _images_of_pools(plan: Plan, node: Node) -> list[Image]:
    pools = (pool for pool in plan.spec.desktop_pools.values() if node.group in pool.nodes)
    images = {Image(str(i.path or i.url), i.sha256) for pool in pools if (i := pool.image)}
    return sorted(images, key=str)


def _domains(plan: Plan, node: Node, host: Host, shares: dict[str, Share]) -> Files:
    planned = {desktop.name: desktop for desktop in plan.desktops_on(node.name)}
    files = {}
    for desktop in host.desktops:
        seat = host.turns[desktop.takes_turns_in][0] if desktop.takes_turns_in else desktop.name
        licensed = seat in shares and shares[seat].edition
        files[f"{DESKTOPS_FOLDER}/{desktop.name}.xml"] = domain_xml(
            planned[desktop.name],
            disk_path(host, node.name, desktop),
            planned_attachment(host.seats[seat]) if seat in shares else None,
            host.license_token_disc if licensed else None,
        )
    return files


def _add_watcher(rendered: Rendered, node: Node, host: Host) -> None:
    is_woken = any(desktop.woken_by for desktop in host.desktops)
    unit = fill_shared(_WATCH_UNIT, address=wake_address(node) if is_woken else None)
    rendered.own[f"etc/systemd/system/{_WATCH_UNIT}"] = unit
    rendered.steps.add(
        Section.DESKTOPS,
        "Watch for desktops to start",
        Service(_WATCH_UNIT, start=False),
        ServiceConfiguration(_WATCH_UNIT, digest(unit)),
    )


def _add_caretaker(rendered: Rendered) -> None:
    unit = fill_shared(_CARETAKER_UNIT)
    rendered.own[f"etc/systemd/system/{_CARETAKER_UNIT}"] = unit
    rendered.steps.add(
        Section.DESKTOPS,
        "Look after the running guests",
        Service(_CARETAKER_UNIT, start=False),
        # It has to be of the same revision as the program that writes its description.
        ServiceConfiguration(_CARETAKER_UNIT, digest(f"{unit}{REVISION}")),
    )


def _describe_gpu(node: Node, share: Share, index: int) -> Gpu:
    assert node.hypervisor
    gpu = description.describe_gpu(node, share, index)
    gpu.vgpu = _vgpu_settings(node.hypervisor, share) if share.mode is Mode.VGPU else None
    return gpu


def _vgpu_settings(hypervisor: Hypervisor, share: Share) -> VgpuSettings:
    vgpu = share.model.vgpu
    assert vgpu
    return VgpuSettings(
        interface=_interface(hypervisor, share.model).value,
        on_functions=vgpu.mechanism is Mechanism.VF,
        mixed_sizes=share.family == "mixed" if vgpu.mixed_sizes else None,
        mig=share.family == "mig" if vgpu.mig else None,
    )


def _interface(hypervisor: Hypervisor, model: GpuModel) -> VgpuInterface:
    if not model.vgpu or model.vgpu.mechanism is not Mechanism.VF:
        return VgpuInterface.MDEV
    kernel = numbers_of(hypervisor.kernel or "")
    old = kernel and kernel < _FIRST_VENDOR_VFIO_KERNEL
    return hypervisor.vgpu_interface or (VgpuInterface.MDEV if old else VgpuInterface.VFIO)


def _shares_in_reserve(plan: Plan, node: Node) -> list[Share]:
    """What a drained or spare host would run, so that taking desktops needs no reboot."""
    options = (pool.options[node.name] for pool in plan.unlike_pools_on(node.name))
    return [shares[0] for shares in options if shares]


def _add_kernel(rendered: Rendered, shares: Iterable[Share]) -> None:
    """The IOMMU and the drivers, which take effect at the next boot."""
    assigned = [share for share in shares if share.mode is not Mode.SHARED]
    if not assigned:
        return
    # AMD's IOMMU is on by default, and its kernels ignore Intel's argument.
    arguments = ["intel_iommu=on", "iommu=pt"]
    modules = ["vfio", "vfio_iommu_type1", "vfio_pci"]
    options = []
    for share in assigned:
        model, sriov = share.model, share.model.sriov if share.mode is Mode.SRIOV else None
        if share.mode is Mode.VGPU and model.vgpu and model.vgpu.mechanism is Mechanism.GVT:
            arguments.append("i915.enable_gvt=1")
            modules.append("kvmgt")
        elif share.mode is Mode.VGPU:
            options.append("blacklist nouveau")
        elif sriov and sriov.driver is SriovDriver.XPUM:
            arguments.append(f"i915.max_vfs={sriov.most}")
        elif sriov and sriov.driver is SriovDriver.GIM:
            options += ["blacklist amdgpu", "blacklist amdkfd", f"options gim vf_num={share.most}"]
            modules.append("gim")

    step = IommuKernel(list(dict.fromkeys(arguments)), list(dict.fromkeys(modules)))
    grub_line = f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {" ".join(step.arguments)}"'
    files = {
        system.GRUB_FILE[1:]: _lines([grub_line]),
        system.MODULES_FILE[1:]: _lines(modules),
        system.MODPROBE_FILE[1:]: _lines(options),
    }
    rendered.own |= files
    rendered.effects |= dict.fromkeys(files, KERNEL_OPTIONS)
    rendered.steps.add(Section.SETUP, "Boot with the IOMMU and the GPUs' drivers", step)


def _lines(entries: list[str]) -> str:
    return "".join(f"{line}\n" for line in (f"# {NOTICE}", *dict.fromkeys(entries)))
