"""IPsec's connections and keys, loaded by the real strongSwan."""

import subprocess
from base64 import b64encode

import pytest

from hetero_iac.device.commands import run_locally
from tests.dpus.machines import Server, ServerUnderAnsible
from tests.support.lab import eventually, run
from tests.support.needs import need_programs, need_root
from tests.support.specs import STORED
from tests.support.workspace import edited

SPEC = edited(STORED, {"dpus.d.security.ipsec.key.env": "KEY"})
KEY = 'planted "}{ {{ key }} #'


@pytest.mark.tools
def test_strongswan_takes_the_connections_and_the_keys(tmp_path):
    need_root()
    need_programs("charon-systemd", "swanctl")
    server = Server(tmp_path)
    enter = server.host.root / "enter"

    stand_in, printed = server.runner(server.host), []

    def with_real_swanctl(words, stdin, timeout):
        if words[0] != "swanctl":
            return stand_in(words, stdin, timeout)
        # Debian 12's strongSwan is older than the word `packet`.
        if (file := server.host.root / "etc/swanctl/conf.d/hetero-iac.conf").exists():
            file.write_text(file.read_text().replace("= packet", "= auto"))
        printed.append(run_locally([enter, *words], stdin, timeout))
        return printed[-1]

    server.runner = lambda machine: with_real_swanctl
    keys = {"ipsec_keys": dict.fromkeys(("198.19.0.1", "198.19.0.3"), KEY)}
    with subprocess.Popen([enter, "charon-systemd"], stderr=subprocess.DEVNULL) as daemon:
        try:
            assert eventually((server.host.root / "run/charon.vici").exists)
            done = server.on_device(server.host, SPEC, "hardware", secrets=keys)
            listed = " ".join(run(enter, "swanctl", "--list-conns").stdout.split())
            server.on_device(server.host, STORED, "hardware")
        finally:
            daemon.terminate()
    assert (
        "mobike = no" in server.workspace.build(SPEC)["hosts/n1/etc/swanctl/conf.d/hetero-iac.conf"]
    )
    assert (done.failed, "planted" in done.output) == (False, False)
    assert any("loaded ike secret 'ike-hetero-2'" in each.output for each in printed)
    assert "hetero-1-peers: TRANSPORT, rekeying" in listed
    assert "local: 198.19.0.1/32 remote: 198.19.0.0/29" in listed
    assert not (server.host.root / "etc/swanctl/conf.d/hetero-iac-keys.conf").exists()


@pytest.mark.tools
def test_ansible_delivers_the_key_and_never_prints_it(tmp_path):
    server = ServerUnderAnsible(tmp_path)
    options = ("--tags", "hardware", "-vvv", "--diff")
    done = server.play(SPEC, [server.host], *options, environment={"KEY": KEY})
    encoded = b64encode(KEY.encode()).decode()
    assert encoded in server.host.read("etc/swanctl/conf.d/hetero-iac-keys.conf"), done.output
    assert "planted" not in done.output
    assert encoded not in done.output
