"""A BGP password that `extra` refers to, on real FRR and through Pulumi."""

import pytest

from tests.support.lab import running_lab
from tests.support.specs import fabric

pytestmark = [pytest.mark.lab, pytest.mark.slow]

EXTRA = """router bgp
  neighbor 192.0.2.9 remote-as 64999
  neighbor 192.0.2.9 password ${env:EDGE_KEY}
"""


def test_a_secret_reaches_the_switch_and_nothing_else(tmp_path):
    with running_lab(tmp_path, fabric(1, 1, spine=None, leaf__extra=EXTRA)) as lab:

        def running():
            return lab.on("f-leaf-01", "vtysh", "-c", "show running-config").stdout

        unset = lab.up(check=False)
        assert unset.returncode and "EDGE_KEY" in unset.stdout
        lab.environment["EDGE_KEY"] = "hunter2"
        runs = [lab.up()]
        assert "password hunter2" in running()
        lab.environment["EDGE_KEY"] = "swordfish"
        runs += [lab.refresh("--diff"), lab.pulumi("stack", "export"), lab.up()]
        assert "password swordfish" in running()

        texts = [(done.stdout + done.stderr).encode() for done in runs]
        texts += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
        assert not [text for text in texts if b"hunter2" in text or b"swordfish" in text]
