"""All the files of a build.

What only some estates need is imported where it is used, since its steps take a while to load.
"""

from collections.abc import Iterator

from hetero_iac.diagnostics.progress import stage, tracked
from hetero_iac.plan.management.first_boot import AnySwitch, is_boot_server
from hetero_iac.plan.model import Device, Dpu, ManagementSwitch, Node, Plan, Switch
from hetero_iac.plan.nodes.exports import exports_of
from hetero_iac.render.ansible import render_ansible
from hetero_iac.render.desktops import hypervisors
from hetero_iac.render.desktops.records import render_records
from hetero_iac.render.device import Rendered
from hetero_iac.render.fabric.switches import backend
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.render.fabric.switches.steps import add_version_check
from hetero_iac.render.formats import Files, as_yaml_stream, digest, packaged
from hetero_iac.render.monitoring import render_monitoring
from hetero_iac.render.monitoring.desktops import add_license_metrics
from hetero_iac.render.nodes import distros
from hetero_iac.render.nodes.accelerators import (
    add_accelerators,
    add_imex_channel,
    hosts_with_imex_channel,
)
from hetero_iac.render.nodes.network import render_node
from hetero_iac.render.plan_file import render_plan
from hetero_iac.render.pulumi import render_pulumi
from hetero_iac.render.schedulers import kubernetes_parts, render_workloads
from hetero_iac.render.schedulers.hosts import HostSchedulers


@stage("Rendering")
def render_build(plan: Plan, devices: dict[str, Rendered] | None = None) -> Files:
    """`devices` is the result of `render_devices`, if the caller has it already."""
    return dict(stream_build(plan, devices))


def stream_build(
    plan: Plan, devices: dict[str, Rendered] | None = None
) -> Iterator[tuple[str, str]]:
    """Yields each file's path and text, so that a large build need never be in memory whole."""
    yield "plan.json", render_plan(plan)
    digests = {}
    for name, rendered in devices.items() if devices else _each_device(plan):
        files = rendered.files()
        digests[name] = {path: digest(text) for path, text in files.items()}
        yield from ((f"hosts/{name}/{path}", text) for path, text in files.items())
    parts = kubernetes_parts(plan)
    # A folder for each scheduler, since each is another cluster.
    manifests = {
        f"{scheduler}/{part.file_name}": as_yaml_stream(part.manifests())
        for scheduler, own in parts.items()
        for part in own
    }
    folders = {
        "access": _render_access(plan),
        "ansible": render_ansible(plan),
        "device": packaged("device"),
        "kubernetes": manifests,
        "management": _render_management(plan),
        "monitoring": render_monitoring(plan),
        "networks": render_records(plan),
        "pulumi": render_pulumi(plan, digests, parts),
        "workloads": render_workloads(plan),
    }
    for folder, files in folders.items():
        yield from ((f"{folder}/{path}", text) for path, text in files.items())


def _render_access(plan: Plan) -> Files:
    if not (plan.pools or plan.spec.gateways):
        return {}
    from hetero_iac.render.desktops.access import render_access

    return render_access(plan)


def _render_management(plan: Plan) -> Files:
    if not plan.management:
        return {}
    from hetero_iac.render.management.reservations import render_reservations

    return render_reservations(plan)


def render_devices(plan: Plan) -> dict[str, Rendered]:
    return dict(_each_device(plan))


def _each_device(plan: Plan) -> Iterator[tuple[str, Rendered]]:
    with_imex_channel, schedulers = hosts_with_imex_channel(plan), HostSchedulers(plan)
    for device in tracked(list(filter(plan.is_configured, plan.all_devices.values()))):
        rendered = render_device(plan, device)
        if device.name in with_imex_channel:
            add_imex_channel(rendered)
        if isinstance(device, Node):
            schedulers.add_to(rendered, device)
        yield device.name, rendered


def render_device(plan: Plan, device: Device) -> Rendered:
    """A device's files and steps, without those that its scheduler adds."""
    if isinstance(device, Switch):
        rendered = backend(device.os).render(Intent(plan, device))
    elif isinstance(device, ManagementSwitch):
        from hetero_iac.render.management import switches as management_switches
        from hetero_iac.render.management.switches.intent import bridging_of

        assert plan.management
        rendered = management_switches.backend(device.os).render(
            bridging_of(plan.management, device)
        )
    elif isinstance(device, Dpu):
        from hetero_iac.render.dpus.arm import render_dpu

        rendered = render_dpu(plan, device)
        distros.add_host_family_check(rendered.steps, plan, device)
    else:
        assert isinstance(device, Node)
        rendered = _render_host(plan, device)
    steps = rendered.steps
    if isinstance(device, AnySwitch):
        add_version_check(rendered, device)
    steps.device, steps.estate = device.name, plan.spec.name
    steps.former_estate = plan.spec.renamed_from
    return rendered


def _render_host(plan: Plan, node: Node) -> Rendered:
    rendered = Rendered()
    if node.runs_linux:
        rendered = render_node(plan, node)
        if not all(fabric.routed for fabric in plan.fabrics.values()):
            from hetero_iac.render.fabric.infiniband import add_subnet_managers
            from hetero_iac.render.fabric.partitions import add_membership

            add_subnet_managers(rendered, plan, node)
            add_membership(rendered.steps, plan, node)
        if exports_of(plan, node):
            from hetero_iac.render.nodes.exports import add_exports

            add_exports(rendered.steps, plan, node)
        if plan.profiles:
            from hetero_iac.render.dpus.host import add_offloads

            add_offloads(rendered, plan, node)
        add_accelerators(rendered, plan, node)
    if is_boot_server(plan, node):
        from hetero_iac.render.management.server import add_management_server

        add_management_server(rendered, plan, node)
    if node.hypervisor:
        hypervisors.backend(node.hypervisor.kind).render(plan, node, rendered)
    if node.runs_linux:
        add_license_metrics(rendered, plan, node)
        distros.add_image_store_labels(rendered.steps, plan, node)
        distros.add_family_check(rendered.steps, plan, node)
    return rendered
