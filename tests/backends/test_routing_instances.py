"""Every back end prints each of a switch's routing instances under its own name."""

import json

import pytest
import yaml

from hetero_iac.render.fabric.switches import backend
from hetero_iac.render.fabric.switches.intent import Intent, RoutingInstance
from tests.support.specs import fabric

PREFIX = "203.0.113.0/24"


@pytest.fixture
def leaf_config(workspace):
    """Gives one file of a leaf whose last uplink peers in a second instance, `blue`."""

    def leaf_config(file_name, **tier):
        spec = fabric(2, leaf=tier, spine=tier | {"count": 2}, speed="100G", peering="numbered")
        plan = workspace.plan(spec)
        intent = Intent(plan, plan.switches["f-leaf-01"])
        (underlay,) = intent.routing_instances
        *others, peer = underlay.peers
        intent.routing_instances = [
            underlay._replace(peers=others),
            RoutingInstance("blue", [peer], [PREFIX]),
        ]
        files = backend(intent.switch.os).render(intent).files()
        (text,) = (text for path, text in files.items() if path.endswith(file_name))
        return text, peer.neighbour

    return leaf_config


@pytest.mark.parametrize(
    ("file_name", "tier", "heading"),
    [
        ("frr.conf", {"model": "SN3700", "os": "frr"}, "router bgp 4200000000 vrf blue\n"),
        ("fabric.cfg", {"model": "7060DX5-64S", "os": "eos"}, "\n   vrf blue\n"),
    ],
)
def test_line_formats_give_an_instance_its_own_section(leaf_config, file_name, tier, heading):
    text, neighbour = leaf_config(file_name, **tier)
    default, blue = text.split(heading)
    for line in (f"neighbor {neighbour} remote-as", f"network {PREFIX}"):
        assert (line in default, line in blue) == (False, True)


def test_cumulus_gives_an_instance_its_own_vrf(leaf_config):
    text, neighbour = leaf_config("startup.yaml", model="SN3700", os="cumulus", version="5.15")
    vrfs = yaml.safe_load(text)[0]["set"]["vrf"]
    blue = vrfs["blue"]["router"]["bgp"]
    assert list(blue["neighbor"]) == [neighbour]
    assert list(blue["address-family"]["ipv4-unicast"]["network"]) == [PREFIX]
    assert neighbour not in vrfs["default"]["router"]["bgp"]["neighbor"]


def test_sonic_keys_its_rows_by_instance(leaf_config):
    text, neighbour = leaf_config("config_db.json", model="SN5600", os="sonic")
    tables = json.loads(text)
    assert {(table, key) for table, rows in tables.items() for key in rows if "blue" in key} == {
        ("BGP_GLOBALS", "blue"),
        ("BGP_GLOBALS_AF", "blue|ipv4_unicast"),
        ("BGP_GLOBALS_AF_NETWORK", f"blue|ipv4_unicast|{PREFIX}"),
        ("BGP_NEIGHBOR", f"blue|{neighbour}"),
        ("BGP_NEIGHBOR_AF", f"blue|{neighbour}|ipv4_unicast"),
    }
