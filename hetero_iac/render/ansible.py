"""The build's Ansible project: the packaged playbooks, and an inventory for this estate."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from hetero_iac.catalog import hypervisor_platform
from hetero_iac.plan.fabric.probes import probes
from hetero_iac.plan.fabric.waves import switch_waves
from hetero_iac.plan.management.first_boot import AnySwitch, boot_server, has_first_boot
from hetero_iac.plan.model import Device, Dpu, Node, Plan, Switch
from hetero_iac.plan.nodes.exports import serves_storage
from hetero_iac.plan.phases import GROUPS, SECOND_HALF, STORAGE_TARGETS, STRAGGLERS
from hetero_iac.render.formats import NOTICE, Files, as_yaml, packaged, static
from hetero_iac.spec.access import Access, Api, Secret
from hetero_iac.spec.snippets import secrets_in
from hetero_iac.values.network import address_text

# No play runs on these, but `--limit` and other people's playbooks may.
_WITH_CARDS = "hetero_nodes_with_cards"
_WITH_IPSEC = "hetero_nodes_with_ipsec"
_SUBNET_MANAGERS = "hetero_subnet_managers"
_ALWAYS_PRESENT = (
    *(group.name for group in GROUPS),
    *(SECOND_HALF, STRAGGLERS, STORAGE_TARGETS, _WITH_CARDS, _WITH_IPSEC, _SUBNET_MANAGERS),
)


def render_ansible(plan: Plan) -> Files:
    return {
        **packaged("playbooks"),
        "ansible.cfg": _settings(plan),
        "inventory.yml": as_yaml(inventory(plan, _connection)),
        # The build holds its one collection, which needs no other.
        "requirements.yml": as_yaml({"collections": []}),
    }


def _settings(plan: Plan) -> str:
    keys = (device.access.ssh_key for device in plan.all_devices.values())
    agent = "ssh_agent = auto\n" if any(key and key.env for key in keys) else ""
    return f"# {NOTICE}\n{static('ansible.cfg')}{agent}"


def inventory(plan: Plan, connection: Callable[[Device], dict[str, Any]]) -> dict[str, Any]:
    """Unmanaged and failed devices are left out, so that nothing can contact them."""
    hosts = {}
    groups: dict[str, dict[str, None]] = defaultdict(dict, {name: {} for name in _ALWAYS_PRESENT})
    # Management switches stay in their order, in which each can be reached.
    for name, device in (*plan.management_switches.items(), *sorted(plan.devices.items())):
        if not plan.is_configured(device):
            continue
        hosts[name] = connection(device)
        hosts[name] |= _management_variables(plan, device)
        if isinstance(device, AnySwitch):
            hosts[name]["hetero_os"] = str(device.os)
        if isinstance(device, Switch):
            hosts[name] |= _extra_secrets(device)
        elif isinstance(device, Node) and (hypervisor := device.hypervisor):
            hosts[name]["hetero_hypervisor"] = hypervisor.kind.module
            if token := hypervisor.license_token:
                hosts[name] |= {
                    "hetero_has_license_token": True,
                    "hetero_license_token": _lookup(token),
                }
            hosts[name] |= _join_passwords(plan, device)
        hosts[name] |= _card_variables(plan, device)
        for group in _groups(plan, device):
            groups[_group_name(group)][name] = None
    for name, wave in switch_waves(plan).items():
        if wave and name in hosts:
            groups[SECOND_HALF if wave == 1 else STRAGGLERS][name] = None
    children = {name: {"hosts": members} for name, members in sorted(groups.items())}
    probing = [
        probe._asdict() | {"group": _group_name(f"fabric_{probe.fabric}")} for probe in probes(plan)
    ]
    return {"all": {"hosts": hosts, "children": children, "vars": {"hetero_probes": probing}}}


@cache
def _group_name(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _join_passwords(plan: Plan, host: Node) -> dict[str, dict[str, str]]:
    lookups = {
        name: _lookup(pool.guest.join.password)
        for name, pool in sorted(plan.spec.desktop_pools.items())
        if pool.guest and pool.guest.join and host.group in pool.nodes
    }
    return {"hetero_join_passwords": lookups} if lookups else {}


def _extra_secrets(switch: Switch) -> dict[str, dict[str, str]]:
    secrets = secrets_in([extra.snippet for extra in switch.extras])
    lookups = {reference: _lookup(secrets[reference]) for reference in sorted(secrets)}
    return {"hetero_extra_secrets": lookups} if lookups else {}


def _management_variables(plan: Plan, device: Device) -> dict[str, Any]:
    # The server cannot turn itself on again, so it cycles its own power through ipmitool.
    if not (server := boot_server(plan)) or server.name == device.name:
        return {}
    variables: dict[str, Any] = {}
    if has_first_boot(plan, device):
        variables["hetero_boot_server"] = server.name
    if isinstance(device, Node) and (bmc := plan.spec.nodes[device.group].bmc):
        variables["hetero_bmc_server"] = server.name
        variables["hetero_bmc"] = {
            "address": device.bmc_address,
            "user": bmc.user,
            "password": _lookup(bmc.password),
            "serial": device.serial,
        }
    return variables


def _card_variables(plan: Plan, device: Device) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    if isinstance(device, Dpu):
        host, image = plan.nodes[device.host], plan.profiles[device.profile].spec.image
        variables["hetero_host"] = host.name
        if not (host.contacted and host.runs_linux):
            variables["hetero_host_is_ours"] = False
        if image and image.password:
            variables |= {
                "hetero_has_image_password": True,
                "hetero_image_password": _lookup(image.password),
            }
    elif isinstance(device, Node) and (keys := _ipsec_keys(plan, device)):
        variables["hetero_ipsec_keys"] = keys
    return variables


def _ipsec_keys(plan: Plan, node: Node) -> dict[str, str]:
    """The node's IPsec keys, by the address that uses each."""
    return {
        address_text(link.a_address): _lookup(ipsec.key)
        for profile in plan.profiles_of(node)
        if (ipsec := profile.spec.security.ipsec)
        for link in plan.links_behind(profile.name, node.name)
        if link.a_address is not None
    }


def _groups(plan: Plan, device: Device) -> Iterator[str]:
    yield from (group.name for group in GROUPS if group.has(plan, device))
    if serves_storage(plan, device):
        yield STORAGE_TARGETS
    match device:
        case Switch():
            yield from (f"fabric_{device.fabric}", f"tier_{device.role}")
        case Dpu():
            yield f"dpus_{device.profile}"
        case Node():
            yield f"nodes_{device.group}"
            if device.runs_linux and plan.links_in_nic_mode(device):
                yield _WITH_CARDS
            if device.runs_linux and _ipsec_keys(plan, device):
                yield _WITH_IPSEC
            if any(device.name in fabric.spec.subnet_managers for fabric in plan.fabrics.values()):
                yield _SUBNET_MANAGERS


def _connection(device: Device) -> dict[str, Any]:
    if isinstance(device, Node) and device.hypervisor and device.hypervisor.credentials:
        return {
            "ansible_connection": "local",
            "ansible_become": False,
            "hetero_cluster_password": _lookup(device.hypervisor.credentials.password),
        }
    is_eapi = isinstance(device, AnySwitch) and device.access.api is Api.EAPI
    return _over_eapi(device) if is_eapi else _over_ssh(device)


def _over_eapi(device: Device) -> dict[str, Any]:
    access = device.access
    settings = {
        "host": device.address,
        "port": access.port,
        "user": access.user,
        "password": access.password and _lookup(access.password),
        "verify_tls": access.verify_tls,
    }
    return {
        "ansible_connection": "local",
        "ansible_become": False,
        "hetero_eapi": {key: value for key, value in settings.items() if value is not None},
    }


def _over_ssh(device: Device) -> dict[str, Any]:
    access, key = device.access, device.access.ssh_key
    password = access.password and _lookup(access.password)
    hypervisor = device.hypervisor if isinstance(device, Node) else None
    platform = hypervisor_platform(hypervisor.kind) if hypervisor else None
    needs_sudo = access.user != "root" and (not platform or platform.sudo)
    become = needs_sudo if access.become is None else access.become
    variables = {
        "ansible_host": device.address,
        "ansible_user": access.user,
        "ansible_port": access.port,
        "ansible_ssh_private_key_file": key and key.file,
        "ansible_private_key": key and key.env and _lookup(key),
        "ansible_password": password,
        "ansible_ssh_common_args": access.jump and _jump_option(access),
        "ansible_become": become,
        "ansible_become_password": password if become else None,
        "ansible_shell_type": platform and platform.shell,
    }
    return {name: value for name, value in variables.items() if value is not None}


def _lookup(secret: Secret) -> str:
    if secret.env:
        return f"{{{{ lookup('ansible.builtin.env', '{secret.env}', default=undef()) }}}}"
    return f"{{{{ lookup('ansible.builtin.file', '{secret.file}') }}}}"


def _jump_option(access: Access) -> str:
    """ProxyJump would offer the jump host neither the spec's user nor its key."""
    *earlier, last = str(access.jump).split(",")
    command = ["ssh", "-W", "[%h]:%p"]
    if access.ssh_key and access.ssh_key.file:
        command += ["-i", access.ssh_key.file]
    if access.user and "@" not in last:
        command += ["-l", access.user]
    if earlier:
        command += ["-J", ",".join(earlier)]
    user, _, host = last.rpartition("@")
    command += ["-l", user] if user else []
    return shlex.join(["-o", f"ProxyCommand={shlex.join([*command, f'ssh://{host}'])}"])
