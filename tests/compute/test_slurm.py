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


def test_what_a_node_reserves_is_kept_from_jobs(workspace):
    spec = edited(SLURM, {"schedulers.s.reserved": {"cpu": "1500m", "memory": "8GiB"}})
    node = "NodeName=n[1-3] CPUs=8 CoreSpecCount=2 RealMemory=57344 Gres=gpu:l40s:4"
    assert node in lines(workspace, spec, "slurm")
    wrong = workspace.error(edited(SLURM, {"schedulers.s.reserved.gpu": 1}))
    assert wrong.path == "schedulers.s.reserved.gpu"
