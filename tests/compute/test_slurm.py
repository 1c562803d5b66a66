"""What Slurm is told of nodes, limits and jobs."""

from tests.support.specs import SLURM
from tests.support.workspace import edited


def lines(workspace, spec, name):
    return workspace.build(spec)[f"hosts/head/etc/slurm/hetero-iac/{name}.conf"].splitlines()[1:]


def test_an_mi300x_has_eight_render_nodes(workspace):
    spec = edited(SLURM, {"nodes.g.gpus": {"model": "MI300X", "count": 3}})
    assert lines(workspace, spec, "gres") == [
        "NodeName=n[1-3] Name=gpu Type=mi300x File=/dev/dri/renderD[128,136,144]"
    ]
