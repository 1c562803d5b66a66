"""The collection hetero.iac, built and installed by ansible-galaxy, in someone else's playbook."""

import json

import pytest
import yaml

from tests.support.lab import run, running_lab
from tests.support.needs import ROOT
from tests.support.specs import fabric

COLLECTION = ROOT / "playbooks/collections/ansible_collections/hetero/iac"
THEIR_PLAYBOOK = """
- hosts: leaves:servers
  gather_facts: false
  serial: 1
  roles:
    - role: hetero.iac.device
      hetero_build: {build}
      hetero_hardware: skip
"""
THEIR_INVENTORY = """
[leaves]
f-leaf-01
[servers]
n[1:2]
[all:vars]
ansible_connection=hetero_lab
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder of collections into which it has been installed."""
    folder = tmp_path_factory.mktemp("galaxy")
    run("ansible-galaxy", "collection", "build", COLLECTION, "--output-path", folder, input="")
    (archive,) = folder.glob("hetero-iac-*.tar.gz")
    options = ("--offline", "--force", "--collections-path", folder)
    run("ansible-galaxy", "collection", "install", archive, *options, input="")
    return folder


@pytest.mark.parametrize(
    "role", sorted((COLLECTION / "roles").iterdir()), ids=lambda path: path.name
)
def test_a_roles_defaults_are_all_documented_with_their_values(role):
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text())
    specs = yaml.safe_load((role / "meta/argument_specs.yml").read_text())
    options = specs["argument_specs"]["main"]["options"]
    documented = {name: option.get("default") for name, option in options.items()}
    templated = {name: None for name, value in defaults.items() if "{{" in str(value)}
    assert (defaults | templated).items() <= documented.items()
    assert f"hetero.iac.{role.name}" in (role / "README.md").read_text()


@pytest.mark.tools
@pytest.mark.xdist_group("collection")
def test_ansible_doc_reads_every_module(installed):
    names = [f"hetero.iac.{path.stem}" for path in (COLLECTION / "plugins/action").glob("*.py")]
    shown = run(
        "env", f"ANSIBLE_COLLECTIONS_PATH={installed}", "ansible-doc", "--json", *names, input=""
    )
    documents = json.loads(shown.stdout)
    assert sorted(documents) == sorted(names)
    assert all(document["examples"] and document["return"] for document in documents.values())


@pytest.mark.lab
@pytest.mark.xdist_group("collection")
def test_the_role_works_from_someone_elses_playbook_and_inventory(installed, tmp_path):
    with running_lab(tmp_path, fabric(2, nics=1, spine=None)) as lab:
        theirs = lab.workspace.write(THEIR_INVENTORY, "theirs/hosts.ini").parent
        playbook = THEIR_PLAYBOOK.format(build=lab.workspace.compile())
        lab.workspace.write(playbook, "theirs/servers.yml")
        command = ("env", f"ANSIBLE_COLLECTIONS_PATH={installed}", "ansible-playbook")
        command += ("--inventory", "hosts.ini", "servers.yml")

        refused = lab.execute(*command, "-e", "hetero_bgp_timeout=soon", cwd=theirs, check=False)
        assert "hetero_bgp_timeout" in refused.stdout and refused.returncode
        done = lab.execute(*command, "-e", "hetero_approve=rebot:n1", cwd=theirs)
        assert '"rebot:n1" is not ACTION:NAME' in done.stderr
        assert lab.unreachable_pairs() == []
        assert lab.execute(*command, "--check", cwd=theirs).stdout.count("changed=0") == 3
