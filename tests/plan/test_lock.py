import pytest

from hetero_iac.diagnostics import UsageError
from hetero_iac.plan.lock.text import lock_text, read_lock
from tests.support.needs import EXAMPLES
from tests.support.specs import LAB, fabric, group
from tests.support.workspace import edited


@pytest.fixture
def lock(workspace):
    return workspace.folder / "hetero-iac.lock"


def severities(checked):
    return {each.rule: each.severity for each in checked.diagnostics if "lock" in each.rule}


@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.lock")), ids=lambda path: path.name)
def test_a_lock_reads_back_to_the_same_text(path):
    reading = read_lock(path.read_text(), path.name)
    assert (lock_text(reading.lock), reading.faults) == (path.read_text(), [])


def test_missing_and_stale_locks(workspace, lock):
    assert severities(workspace.check(fabric(2))) == {}
    assert severities(workspace.check(locked=True)) == {"missing-lock": "error"}
    workspace.lock()
    written = lock.read_bytes()
    assert severities(workspace.check(locked=True)) == {}
    assert severities(workspace.check(fabric(3))) == {"stale-lock": "warning"}
    assert severities(workspace.check(locked=True)) == {"stale-lock": "error"}
    workspace.compile()
    assert lock.read_bytes() == written


def merge_two_branches(workspace, lock):
    """Each adds a node of its own; the merge keeps the lines of both."""
    workspace.lock(fabric(1))
    base, lines = lock.read_text(), set()
    for host in ("left", "right"):
        lock.write_text(base)
        workspace.lock(edited(fabric(1), {f"nodes.{host}": group(host)}))
        lines |= set(lock.read_text().splitlines()[2:])
    lock.write_text("version 1\n" + "\n".join(sorted(lines)))
    workspace.write(edited(fabric(1), {"nodes.left": group("left"), "nodes.right": group("right")}))


def test_a_value_claimed_twice_after_a_merge_is_an_error(workspace, lock):
    merge_two_branches(workspace, lock)
    error = workspace.errors()[0]
    lines = lock.read_text().splitlines()
    assert error.rule == "lock-conflict"
    assert [lines[at.line - 1].split()[1] for at in (error.location, error.related)] == [
        "right",
        "left",
    ]


@pytest.mark.parametrize(
    ("names", "keeper"), [([], "left"), (["right"], "left"), (["left"], "right")]
)
def test_reallocating_settles_a_double_claim(workspace, lock, names, keeper):
    merge_two_branches(workspace, lock)
    plan = workspace.lock(reallocate=names)
    assert [link.b.port for link in plan.links_of(keeper)] == ["swp2", "swp2"]
    assert not workspace.errors()


def test_two_leaves_with_one_asn_are_a_conflict(workspace, lock):
    workspace.lock(fabric(1))
    lock.write_text(lock.read_text().replace("f-leaf-02 4200000001", "f-leaf-02 4200000000"))
    assert workspace.error().rule == "lock-conflict"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("", 1),
        ("version 2\n", 1),
        ("version 1\n<<<<<<< HEAD\n", 2),
        ("version 1\n\nnic n1 eth0 f 0 f-leaf-01 1 198.19.0.256\n", 3),
        ("version 1\nswitch ../../x f leaf 0 0\n", 2),
        ("version 1\nsize f spines 0\n", 2),
    ],
)
def test_a_damaged_lock_is_refused_at_its_line(workspace, lock, text, line):
    lock.write_text(text)
    error = workspace.error(fabric(1))
    assert (error.rule, error.file, error.line) == ("invalid-lock", str(lock), line)


def test_reallocating_an_unknown_name_changes_nothing(workspace):
    workspace.lock(fabric(1))
    with pytest.raises(UsageError, match='did you mean "f-leaf-01"'):
        workspace.lock(reallocate=["f-leaf-1"])


def test_nodes_keep_their_racks(workspace):
    def racks(hosts):
        spec = edited(fabric(1), {"nodes.g": group(hosts) | {"racks": "r[1-2]", "per_rack": 2}})
        return {name: node.rack for name, node in workspace.lock(spec).nodes.items()}

    assert racks("a, b, c") == {"a": "r1", "b": "r1", "c": "r2"}
    assert racks("b, c, d") == {"b": "r1", "c": "r2", "d": "r1"}


def test_desktops_keep_their_hosts_and_identities(workspace):
    before = workspace.lock(
        edited(LAB, {"nodes.vdi.hosts": "vdi[1-2]", "desktop_pools.office.count": 4})
    )
    after = workspace.lock(
        edited(LAB, {"nodes.vdi.hosts": "vdi[0-2]", "desktop_pools.office.count": 6})
    )
    assert [each._replace(spec=None) for each in after.desktops[:4]] == [
        each._replace(spec=None) for each in before.desktops
    ]
    assert [each.host for each in after.desktops[4:]] == ["vdi0", "vdi0"]
