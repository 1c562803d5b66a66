"""A DPU's own Linux: a bridge for each port, and the services around them."""

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps import network, ovs
from hetero_iac.device.steps.apt import AptPackages
from hetero_iac.device.steps.ipsec import IpsecOffload
from hetero_iac.device.steps.mlx5 import SwitchdevMode
from hetero_iac.device.steps.system import HugePages, Service
from hetero_iac.plan.model import Dpu, Link, Plan
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.device import Rendered
from hetero_iac.render.dpus.cards import CARD_EFFECTS, add_arm_card
from hetero_iac.render.dpus.flows import render_flows
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.dpus.snap import add_snap_disk, add_snap_port
from hetero_iac.render.formats import NOTICE, Files
from hetero_iac.render.nodes import nics
from hetero_iac.render.nodes.ports import add_port_health
from hetero_iac.render.steps import BootUnit, add_boot_unit
from hetero_iac.values.network import address_text
from hetero_iac.values.quantities import MIB

_MTU_MARGIN = 216  # the uplink and the representor must take more than the host's function
_HUGE_PAGE = 2 * MIB
_LIBRARIES = {"compression": "doca-sdk-compress", "erasure_coding": "doca-sdk-erasure-coding"}
_OVS_UNIT = "openvswitch-switch.service"
_COUNT_FLOWS = "* * * * * root /usr/local/sbin/hetero-device count-flows 2>/dev/null"
# NVIDIA's image brings up only the representors that it has at boot.
_RAISE_REPRESENTORS = (
    'SUBSYSTEM=="net", ACTION=="add|move", ATTR{phys_port_name}=="*pf?vf*", '
    'RUN+="/usr/sbin/ip link set dev $name up"'
)


def render_dpu(plan: Plan, dpu: Dpu) -> Rendered:
    steps, profile = StepList(host=dpu.host), plan.profiles[dpu.profile]
    links = sorted(plan.links_of(dpu.name), key=lambda link: link.a.port)
    add_arm_card(steps, plan, dpu, links)
    files = _add_services(steps, profile)
    add_boot_unit(files, steps, BootUnit(follows=(_OVS_UNIT,)))
    for link in links:
        files |= _add_bridge(steps, plan, profile, link)
        assert link.nic
        fabric = plan.fabrics[link.fabric]
        nics.backend(link.nic.model).add_port_qos(steps, fabric, link.a.port, link.length, profile)
        add_port_health(steps, plan, link)
        steps.add(Section.HEALTH, "The card's switch", SwitchdevMode(link.a.port))
    if profile.spec.storage.snap and Section.STORAGE in steps.sections:
        add_snap_disk(steps, profile)
    return Rendered(files, steps, effects=dict(CARD_EFFECTS))


def _add_services(steps: StepList, profile: Profile) -> Files:
    spec, settings = profile.spec, profile.spec.network
    steps.add(Section.SERVICES, "Open vSwitch", Service(_OVS_UNIT))
    offload = ovs.HardwareOffload(enabled=settings.hw_offload is not False)
    steps.add(Section.SETUP, "Open vSwitch's hardware offload", offload)
    for key, value in {"max-idle": settings.max_idle, "flow-limit": settings.flow_limit}.items():
        if value:
            steps.add(
                Section.SOFTWARE, "Open vSwitch's flow cache", ovs.OvsSetting(key, str(value))
            )
    if libraries := [name for key, name in _LIBRARIES.items() if getattr(spec.storage, key)]:
        steps.add(Section.SETUP, "DOCA's libraries", AptPackages(libraries))
    if spec.security.ipsec:
        steps.add(Section.SETUP, "IPsec offload", IpsecOffload())
    if profile.hugepages is not None:
        steps.add(Section.HARDWARE, "Huge pages", HugePages(profile.hugepages // _HUGE_PAGE))
    lines = {"etc/cron.d/hetero-iac": _COUNT_FLOWS}
    if settings.vfs:
        lines["etc/udev/rules.d/90-hetero-iac.rules"] = _RAISE_REPRESENTORS
    return {path: f"# {NOTICE}\n{line}\n" for path, line in lines.items()}


def _add_bridge(steps: StepList, plan: Plan, profile: Profile, link: Link) -> Files:
    assert link.nic
    port, settings, mirror = ArmPort.of(link), profile.spec.network, profile.spec.security.mirror
    path, mtu = f"etc/hetero-iac/{port.bridge}.flows", plan.mtu_of(link.nic) + _MTU_MARGIN
    snap = add_snap_port(steps, plan, profile, link) if profile.spec.storage.snap else None
    members = [port.uplink, port.host, *([snap.port] if snap else [])]
    bridge: list[Step] = [network.Link(member, mtu) for member in members]
    bridge += [ovs.Bridge(port.bridge, members), ovs.Flows(port.bridge, f"/{path}")]
    if settings.rate_limit:
        bridge.append(ovs.RateLimit(port.host, kilobits=settings.rate_limit))
    for function in map(port.virtual_function, range(settings.vfs)):
        bridge.append(ovs.RepresentorPort(function, port.bridge, mtu))
        if settings.vf_rate_limit:
            bridge.append(ovs.RateLimit(function, kilobits=settings.vf_rate_limit))
    if mirror and mirror.enabled and mirror.to:
        collector = address_text(mirror.to)
        bridge.append(ovs.Mirror(port.bridge, port.audit, collector, gre_key=port.number))
    elif mirror and mirror.enabled:
        bridge += [ovs.Mirror(port.bridge, port.audit), network.Link(port.audit)]
    heading = (
        f"{port.uplink}: {link.nic.host} {link.nic.interface} to {link.b.device} {link.b.port}"
    )
    steps.add(Section.SOFTWARE, heading, *bridge)
    return {path: render_flows(profile, link, snap)}
