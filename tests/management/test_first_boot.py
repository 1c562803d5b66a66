"""The management server's decisions, with its real web server's spool and pretended devices."""

import threading
import time
from http.client import HTTPConnection

import pytest

from hetero_iac.device.commands import Completed
from hetero_iac.device.management import first_boot, paths
from hetero_iac.device.management.web_server import BootServer
from hetero_iac.device.management_request import answer
from tests.device.fakes import write_files
from tests.support.specs import BOOT_FILE, INSTALLED
from tests.support.workspace import edited

MAC, OTHER_MAC = "02:00:00:00:01:01", "02:00:00:00:01:02"
BY_PORT = edited(INSTALLED, {"nodes.g.bmc": None})
SPEC = edited(BY_PORT, {"devices.n1.mac": MAC, "devices.f-leaf-01.mac": "02:00:00:00:03:01"})


class Site:
    def __init__(self, workspace):
        self.workspace, self.root = workspace, workspace.folder / "server"
        self.keys, self.installs, self.restarts = {}, 0, 0
        folders = (self.root / path[1:] for path in (paths.SERVED, paths.DOWNLOADS, paths.SPOOL))
        self.web = BootServer("127.0.0.1", 0, *folders)

    def deliver(self, spec):
        self.reservations = self.workspace.lock(spec).management.reservations
        build = self.workspace.build()
        write_files(self.root, {paths.HOSTS: build[f"hosts/boot{paths.HOSTS}"]})

    def run(self, words, stdin, timeout):
        match words:
            case ["ssh-keyscan", "-T", _, address]:
                key = self.keys.get(address)
                return Completed(0, f"{address} ssh-ed25519 {key}\n" if key else "")
            case ["ip", "-json", "neighbour", "show", _]:
                return Completed(0, f'[{{"lladdr": "{OTHER_MAC}"}}]')
            case ["systemctl", "is-active", paths.DHCP_UNIT]:
                return Completed(0, "active")
        assert words == ["systemctl", "restart", paths.DHCP_UNIT]
        self.restarts += 1
        return Completed(0)

    def call(
        self,
        name,
        *,
        logged_in=False,
        approved=False,
        tables=None,
        is_last=True,
        timeout=3,
        bmc=None,
    ):
        message = {
            "name": "boot",
            "action": "first-boot",
            "devices": {name: {"logged_in": logged_in, "bmc": bmc}},
            "approved": [f"install:{name}"] * approved,
            "tables": tables or {},
            "is_last": is_last,
            "timeout": timeout,
        }
        result = answer(message, self.run, self.root)
        assert not result["failures"]
        return result["facts"]["devices"][name] | {"ports": result["facts"]["ports"]}

    def update(self, *, reports=True, **options):
        """n1 boots from the network again and again, for as long as the update runs."""
        done = threading.Event()

        def boot():
            while not done.wait(0.02):
                if self.web.take_install(self.reservations["n1"].address):
                    self.installs += 1
                    if reports:
                        self.boots("n1", f"key{self.installs}")

        machine = threading.Thread(target=boot)
        machine.start()
        try:
            return self.call("n1", **options)
        finally:
            done.set()
            machine.join()

    def boots(self, name, key):
        address = self.reservations[name].address
        self.keys[address] = key
        (self.web.spool / f"{address}.booted").touch()

    def learned(self):
        return sorted(file.read_text()[:17] for file in (self.root / paths.LEARNED[1:]).iterdir())

    def table(self, name, *macs):
        switch, port = self.reservations[name].port.device_and_port
        return {switch: {port: list(macs)}}


@pytest.fixture
def site(workspace):
    site = Site(workspace)
    site.deliver(SPEC)
    yield site
    site.web.server_close()


def test_nothing_is_installed_without_approval(site):
    assert site.update()["pending"][0].endswith("installing erases it; approve install:n1")
    assert site.installs == 0


def test_an_approval_is_used_up_by_one_install(site):
    result = site.update(approved=True)
    assert (result["changes"], result["facts"]["host_keys"]) == (
        ["installed"],
        ["ssh-ed25519 key1"],
    )
    site.keys.clear()  # the node is down
    assert "install:n1 is used up" in site.update(approved=True)["failures"][0]
    site.deliver(edited(SPEC, {"devices.n1.mac": OTHER_MAC}))
    assert "install:n1 is used up" in site.update(approved=True)["failures"][0]
    assert site.installs == 1

    assert site.update()["pending"]
    facts = site.update(approved=True)["facts"]
    assert (facts["host_keys"], facts["replaces"], site.installs) == (["ssh-ed25519 key2"], True, 2)


def test_a_live_host_is_never_installed_even_if_it_fails_later(site):
    site.deliver(edited(SPEC, {"devices.n1.mac": OTHER_MAC}))
    assert "is refused" in site.update(logged_in=True, approved=True)["facts"]["notice"]
    assert "used up" in site.update(approved=True)["failures"][0]
    assert site.installs == 0


def test_a_host_with_the_key_that_we_learned_is_ours_to_a_controller_that_cannot_log_in(site):
    site.update(approved=True)
    site.update(logged_in=True)
    facts = site.update(approved=True)["facts"]
    assert ("is refused" in facts["notice"], "replaces" in facts, site.installs) == (True, False, 1)


def test_a_node_that_we_once_logged_in_to_is_ours_and_its_key_is_not_handed_on(site):
    site.keys[site.reservations["n1"].address] = "the-sites"
    site.update(logged_in=True)
    facts = site.update(approved=True)["facts"]
    assert ("is refused" in facts["notice"], facts["host_keys"], site.installs) == (True, [], 0)


def test_a_node_that_never_asks_is_disarmed_and_keeps_its_approval(site):
    assert "is not erased" in site.call("n1", approved=True, timeout=0)["failures"][0]
    assert not list(site.web.spool.iterdir())
    assert site.update(approved=True)["changes"] == ["installed"]


def test_an_install_that_outlasts_its_update_is_finished_by_the_next(site):
    assert "has not reported" in site.update(approved=True, reports=False, timeout=1)["failures"][0]
    site.boots("n1", "late")
    assert site.update(approved=True, timeout=1)["facts"]["host_keys"] == ["ssh-ed25519 late"]
    assert site.installs == 1


def test_a_report_from_a_node_that_we_did_not_install_teaches_no_key(site):
    site.boots("n1", "foreign")
    result = site.update()
    assert result["pending"] and "host_keys" not in result["facts"]


def test_a_switchs_keys_are_learned_once_until_it_is_replaced(site):
    assert "has not fetched" in site.call("f-leaf-01", timeout=0)["failures"][0]
    site.boots("f-leaf-01", "first")
    assert site.call("f-leaf-01")["facts"] == {
        "host_keys": ["ssh-ed25519 first"],
        "is_new": True,
        "replaces": False,
    }
    site.boots("f-leaf-01", "second")
    assert site.call("f-leaf-01")["facts"] == {}
    site.deliver(edited(SPEC, {"devices.f-leaf-01.mac": OTHER_MAC}))
    facts = site.call("f-leaf-01")["facts"]
    assert (facts["host_keys"], facts["replaces"]) == (["ssh-ed25519 second"], True)


def test_a_device_is_recognised_by_its_port_and_so_is_its_replacement(site):
    site.deliver(BY_PORT)
    switch, port = site.reservations["n1"].port.device_and_port
    assert site.call("n1", approved=True, is_last=False)["ports"] == {switch: [port]}
    assert site.update(approved=True, tables=site.table("n1", MAC))["changes"] == ["installed"]
    site.update(logged_in=True, tables=site.table("n1", OTHER_MAC))
    assert (site.learned(), site.restarts) == ([MAC], 0)
    site.keys.clear()
    assert site.update(approved=True, tables=site.table("n1", OTHER_MAC))["changes"]
    assert (site.learned(), site.restarts) == ([OTHER_MAC], 1)


@pytest.mark.parametrize(("macs", "says"), [((), "heard nothing"), ((MAC, OTHER_MAC), OTHER_MAC)])
def test_a_port_without_exactly_one_device_recognises_none(site, macs, says):
    site.deliver(BY_PORT)
    assert says in site.update(approved=True, tables=site.table("n1", *macs))["failures"][0]
    assert (site.learned(), site.installs) == ([], 0)


def test_a_switch_that_sent_its_serial_number_is_known_by_its_mac_from_then_on(site):
    site.deliver(edited(BY_PORT, {"fabrics.f.leaf.os": "sonic", "devices.f-leaf-01.serial": "MT1"}))
    site.boots("f-leaf-01", "key")
    assert (site.call("f-leaf-01")["failures"], site.learned()) == ([], [OTHER_MAC])


def test_a_switch_that_onie_installs_is_not_known_by_its_serial_number(site):
    """udhcpc_args, in ONIE's lib/onie/functions, sends only the platform."""
    spec = edited(BY_PORT, {"fabrics.f.leaf.os": "sonic", "devices.f-leaf-01.serial": "MT1"})
    site.deliver(edited(spec, {"fabrics.f.leaf.image": BOOT_FILE}))
    switch, port = site.reservations["f-leaf-01"].port.device_and_port
    assert site.call("f-leaf-01", is_last=False)["ports"] == {switch: [port]}


def test_the_web_server_gives_each_address_its_own_files_and_the_installer_once(site):
    web, digest = site.web, "5e" * 32
    write_files(web.served, {"127.0.0.1/boot.ipxe": "install", "127.0.0.1/user-data": "mine"})
    write_files(web.downloads, {digest: "kernel"})
    threading.Thread(target=web.serve_forever, args=(0.01,)).start()

    def ask(path, client="127.0.0.1", method="GET"):
        connection = HTTPConnection(*web.server_address, source_address=(client, 0))
        connection.request(method, path)
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else response.status

    try:
        assert (ask("/user-data"), ask(f"/files/{digest}")) == ("mine", "kernel")
        assert ask("/user-data", "127.0.0.2") == ask("/../127.0.0.1/user-data", "127.0.0.2") == 404
        assert ask("/booted", "127.0.0.2", "POST") == 404
        for deadline, first in ((-1, "#!ipxe\nexit 1\n"), (60, "install")):
            (web.spool / "127.0.0.1.armed").write_text(str(time.time() + deadline))
            assert (ask("/boot.ipxe"), ask("/boot.ipxe")) == (first, "#!ipxe\nexit 1\n")
    finally:
        web.shutdown()


def test_a_node_that_loops_in_pxe_gets_the_installer_only_after_its_power_cycle(site, monkeypatch):
    class LoopingNode:
        def boot_from_network_once(self):
            self.early = site.web.take_install(site.reservations["n1"].address)

        def power_cycle(self, while_off):
            assert not self.early and not site.web.take_install(site.reservations["n1"].address)
            while_off()
            assert site.web.take_install(site.reservations["n1"].address)
            site.boots("n1", "key")

    monkeypatch.setattr(first_boot, "bmc_of", lambda *_: LoopingNode())
    assert site.call("n1", approved=True, bmc={"user": "admin"})["changes"] == ["installed"]
