"""Work grows with the job. Calls are counted, since a clock would depend on the machine's load."""

import cProfile
import json

import pytest

from tests.support import shapes

HEAD = {"version": 1, "name": "test"}


def write(workspace, sections):
    workspace.write(json.dumps(HEAD | sections))


def calls_to_check(workspace, sections, *, locked):
    write(workspace, sections)
    if locked:
        workspace.lock()
    with cProfile.Profile() as profile:
        workspace.check()
    (workspace.folder / "hetero-iac.lock").unlink(missing_ok=True)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        (shapes.mixed_spares, 4),
        (shapes.persistent_desktops, 300),
        (shapes.pools, 60),
        (shapes.pools_too_big, 200),
        (shapes.queues, 40),
        (shapes.workloads, 40),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_five_times_the_size_is_at_most_six_times_the_work(workspace, shape, size):
    locked = shape is shapes.persistent_desktops
    _, small, large = (  # the first run fills the catalog's caches
        calls_to_check(workspace, shape(count), locked=locked) for count in (size, size, 5 * size)
    )
    assert large <= 6 * small


def test_a_flood_of_pools_gets_few_refusals_and_enough_hosts(workspace):
    sections = shapes.pools_too_big(200)
    write(workspace, sections)
    errors = workspace.errors()
    assert [error.path for error in errors] == [
        f"desktop_pools.p{n}.count" for n in range(126, 131)
    ]
    assert errors[-1].notes[-1].endswith('"p134", "p135" and 64 more')
    assert {error.hint for error in errors} == {"at most 0 desktops fit; or add 2 hosts"}
    sections["nodes"]["vdi"]["hosts"] = "h[1-4]"
    write(workspace, sections)
    assert len(workspace.plan().desktops) == 400
