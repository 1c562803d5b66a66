"""The steps of planning, in order."""

from msgspec.structs import replace

from hetero_iac.diagnostics.progress import stage
from hetero_iac.plan.context import Planning
from hetero_iac.plan.desktops import place_desktops
from hetero_iac.plan.desktops.workers import plan_workers
from hetero_iac.plan.dpus.profiles import ProfilePlanner
from hetero_iac.plan.fabric import plan_fabrics
from hetero_iac.plan.fabric.overlay import plan_overlay
from hetero_iac.plan.lock.guard import unannounced_moves
from hetero_iac.plan.lock.records import Lock, Reallocation
from hetero_iac.plan.management import plan_management, with_addresses
from hetero_iac.plan.model import Plan
from hetero_iac.plan.nodes.exports import number_exports
from hetero_iac.plan.nodes.groups import plan_nodes
from hetero_iac.plan.nodes.scale_up import plan_domains
from hetero_iac.plan.renames import misspelt_old_names, rename_faults
from hetero_iac.plan.schedulers.flavors import with_flavors
from hetero_iac.plan.schedulers.queues import QueuePlanner, plan_clusters
from hetero_iac.spec.estate import Spec


def make_plan(spec: Spec, lock: Lock, reallocation: Reallocation | None = None) -> Plan:
    planning = Planning(spec, lock, reallocation)
    with stage("Planning the nodes"):
        nodes, dpus = plan_nodes(planning)
        number_exports(planning, nodes)
    with stage("Cabling and numbering the fabrics"):
        fabrics, switches, links = plan_fabrics(planning, nodes)
    management = plan_management(planning, {**switches, **dpus, **nodes})
    switches, dpus = with_addresses(switches, management), with_addresses(dpus, management)
    nodes = with_addresses(nodes, management)
    # A device that could not be planned would make its `devices` entry look misspelt.
    out_of_band = management.switches if management else {}
    lacks_switches = management and management.spec.switches and not out_of_band
    if len(fabrics) == len(spec.fabrics) and not lacks_switches:
        names = {**out_of_band, **switches, **dpus, **nodes}
        for name, pins in planning.pins.items():
            planning.exists(names, "device", name, pins["name"])
    profiles = {
        profile.name: profile
        for profile in ProfilePlanner(planning, nodes, fabrics, links).profiles()
    }
    with stage("Placing the desktops"):
        pools, desktops = place_desktops(planning, nodes)
    overlay = plan_overlay(planning, nodes, fabrics, pools)
    planning.record_estate_name()
    domains = plan_domains(planning, nodes)
    workers = plan_workers(planning, nodes, pools, desktops)
    scheduled = {**{name: worker.node for name, worker in workers.items()}, **nodes}
    clusters = plan_clusters(planning, scheduled)
    queue_planner = QueuePlanner(planning, scheduled, clusters)
    queues = with_flavors(planning, clusters, queue_planner.queues())
    accounts = queue_planner.accounts()
    jobs = tuple(queue_planner.jobs(queues))
    plan = Plan(
        spec=spec,
        original_name=planning.original_name,
        fabrics=fabrics,
        switches=switches,
        nodes=nodes,
        dpus=dpus,
        profiles=profiles,
        links=links,
        overlay=overlay,
        management=management,
        pools=pools,
        desktops=desktops,
        workers=workers,
        domains=domains,
        clusters=clusters,
        queues=queues,
        accounts=accounts,
        jobs=jobs,
        lock=planning.allocated,
        shortfalls=tuple(planning.shortfalls),
    )
    # What a faulty rename would move is only its consequence.
    faults = (
        list(rename_faults(spec, plan.all_devices))
        or list(misspelt_old_names(spec, plan.all_devices, planning.previous, plan.lock))
        or unannounced_moves(planning, plan)
    )
    return replace(plan, shortfalls=(*plan.shortfalls, *faults))
