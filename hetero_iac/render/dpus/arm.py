"""A DPU's own Linux: a bridge for each port, and the services around them."""

from hetero_iac.plan.model import Dpu, Link, Plan
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.boot import BootScript, Section
from hetero_iac.render.device import Rendered
from hetero_iac.render.dpus.cards import arm_card
from hetero_iac.render.dpus.flows import render_flows
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.dpus.snap import add_snap_disk, add_snap_port
from hetero_iac.render.formats import NOTICE, Files, static
from hetero_iac.render.nodes.ports import add_port_health, add_port_qos
from hetero_iac.values.network import address_text
from hetero_iac.values.quantities import MIB

_MTU_MARGIN = 216  # the uplink and the representor must take more than the host's function
_HUGE_PAGE = 2 * MIB
_LIBRARIES = {"compression": "doca-sdk-compress", "erasure_coding": "doca-sdk-erasure-coding"}
_COUNT_FLOWS = "etc/hetero-iac/count-flows.sh"
# NVIDIA's image brings up only the representors that it has at boot.
_RAISE_REPRESENTORS = (
    'SUBSYSTEM=="net", ACTION=="add|move", ATTR{phys_port_name}=="*pf?vf*", '
    'RUN+="/usr/sbin/ip link set dev $name up"'
)


def render_dpu(plan: Plan, dpu: Dpu) -> Rendered:
    boot, profile = BootScript("openvswitch-switch.service"), plan.profiles[dpu.profile]
    boot.use("nic-steps.sh")
    boot.use("dpu-steps.sh")
    links = sorted(plan.links_of(dpu.name), key=lambda link: link.a.port)
    files = arm_card(plan, dpu, links) | _add_services(boot, profile)
    for link in links:
        files |= _add_bridge(boot, plan, profile, link)
        add_port_qos(boot, plan.fabrics[link.fabric], link.a.port, link.length, profile)
        add_port_health(boot, plan, link)
        boot.add(Section.HEALTH, "The card's switch", "owns_the_switch", link.a.port)
    if profile.spec.storage.snap and boot.headings(Section.STORAGE):
        add_snap_disk(boot, profile)
    return Rendered(files, boot)


def _add_services(boot: BootScript, profile: Profile) -> Files:
    spec, network = profile.spec, profile.spec.network
    offload = str(network.hw_offload is not False).lower()
    boot.add(Section.SETUP, "Open vSwitch's hardware offload", "hardware_offload", offload)
    for key, value in {"max-idle": network.max_idle, "flow-limit": network.flow_limit}.items():
        if value:
            boot.add(Section.SOFTWARE, "Open vSwitch's flow cache", "switch_setting", key, value)
    if libraries := [name for key, name in _LIBRARIES.items() if getattr(spec.storage, key)]:
        boot.add(Section.SETUP, "DOCA's libraries", "packages", "", *libraries)
    if spec.security.ipsec:
        boot.add(Section.SETUP, "IPsec offload", "ipsec_offload")
    if profile.hugepages is not None:
        boot.add(Section.HARDWARE, "Huge pages", "huge_pages", profile.hugepages // _HUGE_PAGE)
    lines = {"etc/cron.d/hetero-iac": f"* * * * * root /{_COUNT_FLOWS} 2>/dev/null"}
    if network.vfs:
        lines["etc/udev/rules.d/90-hetero-iac.rules"] = _RAISE_REPRESENTORS
    files = {path: f"# {NOTICE}\n{line}\n" for path, line in lines.items()}
    return files | {_COUNT_FLOWS: static("count-flows.sh")}


def _add_bridge(boot: BootScript, plan: Plan, profile: Profile, link: Link) -> Files:
    assert link.nic
    port, network, mirror = ArmPort.of(link), profile.spec.network, profile.spec.security.mirror
    path, mtu = f"etc/hetero-iac/{port.bridge}.flows", plan.mtu_of(link.nic) + _MTU_MARGIN
    snap = add_snap_port(boot, plan, profile, link) if profile.spec.storage.snap else None
    members = [port.uplink, port.host, *([snap.port] if snap else [])]
    steps: list[tuple[object, ...]] = [("link", member, mtu) for member in members]
    steps += [("bridge", port.bridge, *members), ("flows", port.bridge, f"/{path}")]
    if network.rate_limit:
        steps.append(("rate_limit", port.host, network.rate_limit))
    for function in map(port.virtual_function, range(network.vfs)):
        steps.append(("late_port", port.bridge, function, mtu))
        if network.vf_rate_limit:
            steps.append(("rate_limit", function, network.vf_rate_limit))
    if mirror and mirror.enabled:
        tunnel = (address_text(mirror.to), port.number) if mirror.to else ()
        steps.append(("mirror", port.bridge, port.audit, *tunnel))
    heading = (
        f"{port.uplink}: {link.nic.host} {link.nic.interface} to {link.b.device} {link.b.port}"
    )
    for step in steps:
        boot.add(Section.SOFTWARE, heading, *step)
    return {path: render_flows(profile, link, snap)}
