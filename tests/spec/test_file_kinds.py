import pytest

from hetero_iac.spec.file_kinds import FileKind, binary_kind_of, kind_of

TEXTS = {
    FileKind.HTML: "<!DOCTYPE html>\n<title>Log in</title>",
    FileKind.DRAWING: '<?xml version="1.0"?>\n<mxfile host="x">',
    FileKind.XML: '<?xml version="1.0"?>\n<LabConnectionGraph/>',
    FileKind.FACTS: '{"version":1,"gathered_at":"2026-01-01","devices":{"a":{"neighbours":[]}}}',
    FileKind.LLDP: '{"devices": {"n1": {"neighbours": []}}}',
    FileKind.NETBOX_API: '{"results": [{"url": "https://netbox.example/api/dcim/cables/1/"}]}',
    FileKind.CONFIG_DB: '{\n "DEVICE_METADATA": {}}',
    FileKind.JSON: '[{"a": 1}]',
    FileKind.CONTAINERLAB: "name: lab\r\ntopology:\r\n  nodes:\r\n    a: {}\r\n",
    FileKind.IBNETDISCOVER: '#\n\nSwitch\t41 "S-0c42a10300000001"\t\t# "leaf1" base port 0\n',
    FileKind.IBNETDISCOVER_PORTS: "SW     2  1 0x0c42a10300000001 4x HDR - CA     5  1 0x0c",
    FileKind.IBLINKINFO: "   2    1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>   5    1[  ]",
    FileKind.IBDIAGNET: "START_NODES\nNodeDesc,NumPorts\n",
    FileKind.DOT: '// the site\ngraph "dc 1"\n{\n',
    FileKind.LLDP_TABLE: "-----\nLLDP neighbors:\n-----\n",
    FileKind.SLURM_TOPOLOGY: "SwitchName=s0 Nodes=n[1-4]\n",
    FileKind.SPEC: "version: 1\nname: site\nnodes: {}\n",
    FileKind.ANSIBLE_INVENTORY: "[leaves]\nleaf1 ansible_host=192.0.2.1\n",
    FileKind.MARKDOWN: "| Node | Port |\n| ---- | ---- |\n",
    FileKind.YAML: "# links\nlinks:\n  - leaf1-spine1\n",
}


@pytest.mark.parametrize("kind", TEXTS)
def test_a_text_is_known_by_its_content(kind):
    assert kind_of(TEXTS[kind]) is kind


@pytest.mark.parametrize(
    "text", ["", "a_device,a_port\nn1,eth0\n", "Site: Oslo\nname;mac\n", "graph,port\n1,2\n"]
)
def test_a_table_is_of_no_other_kind(text):
    assert kind_of(text) is None


def test_a_workbook_is_known_by_its_first_bytes(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"PK\x03\x04\x14\x00\xff")
    (tmp_path / "b.csv").write_bytes(b"caf\xe9")
    assert binary_kind_of(tmp_path / "a.csv") is FileKind.WORKBOOK
    assert binary_kind_of(tmp_path / "b.csv") is None


def test_facts_in_place_of_a_spec_give_one_error(workspace, run):
    workspace.write(TEXTS[FileKind.FACTS], "facts.json")
    status, output, errors = run("validate", "facts.json")
    assert status == 1
    assert "this seems to be the facts that `gather` writes, not a spec" in output + errors
    assert "1 error," in output + errors
