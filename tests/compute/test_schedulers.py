import json
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
import yaml

from hetero_iac.deploy.kubernetes import current_window
from hetero_iac.plan.document import plan_document
from tests.support.lab import run
from tests.support.needs import need_programs, need_root
from tests.support.specs import NVL, ON_SLURM, PIPELINE, fabric
from tests.support.workspace import edited, example

GPU = "nvidia.com/gpu"
U250 = "amd.com/xilinx_u250_gen3x16_xdma_shell_4_1-0"
# Two pods of two groups.
CABLED = edited(
    fabric(8, nodes_per_group=2, groups_per_pod=2, core={"model": "SN3700", "os": "frr"}),
    {
        "nodes.g.gpus": {"model": "GB200", "count": 4},
        "nodes.g.cores": 16,
        "nodes.head": {"hosts": "head"},
        "schedulers.s": {"kind": "volcano", "nodes": "g"},
        "queues.q": {"scheduler": "s", "priority": 5},
    },
)
SLURMCTLD = """
ip link set lo up; ip link add any up type bridge; ip address add 192.0.2.1/24 dev any
mount -t tmpfs tmpfs /run; cp -r build/hosts/head/etc/slurm/hetero-iac /run; cd /run
for n in 1 2 3 4 5 6 7 8; do echo 127.0.1.$n n$n; done | cat /etc/hosts - >hosts; mount --bind hosts /etc/hosts
sed -i "$1" hetero-iac/topology.conf
mungekey -c -k /run/key; munged -f --key-file /run/key --socket /run/munge --pid-file /run/pid --log-file /run/log --seed-file /run/seed
printf '%s\\n' ClusterName=test 'SlurmctldHost=localhost(127.0.0.1)' SlurmUser=root AuthInfo=socket=/run/munge \\
    SlurmdTimeout=0 StateSaveLocation=/run/state >slurm.conf
for file in slurm gres topology; do echo Include /run/hetero-iac/$file.conf >>$file.conf; done
export SLURM_CONF=/run/slurm.conf
slurmctld -D >&2 & until scontrol ping | grep -q UP; do kill -0 $!; sleep 0.2; done
scontrol show topology; sinfo -h -o '%P %D %c %G'
"""


def manifests(files, kind):
    texts = (text for path, text in sorted(files.items()) if path.startswith("kubernetes/"))
    return {
        each["metadata"]["name"]: each
        for text in texts
        for each in yaml.safe_load_all(text)
        if each["kind"] == kind
    }


def properties(text):
    return {each.findtext("name"): each.findtext("value") for each in ElementTree.fromstring(text)}


def test_quotas_take_the_names_that_the_nodes_advertise(workspace):
    queues = plan_document(workspace.plan(example("campus.yaml")))["queues"]
    assert {each["name"]: each["limit"] for each in queues} == {
        "research": {"gres/gpu": 72},
        "serving": {"nvidia.com/mig-3g.40gb": 8, "nvidia.com/mig-1g.10gb": 16},
        "training": {GPU: 256},
        "transcode": {"cpu": 100, "memory": "800Gi", U250: 8},
    }


def test_deserved_is_the_larger_of_guarantee_and_share_and_parents_cover_children(workspace):
    queues = {
        "all": {"scheduler": "s"},
        "a": {"scheduler": "s", "parent": "all", "guarantee": {"gpu": 100}, "share": "50%"},
        "b": {
            "scheduler": "s",
            "parent": "all",
            "guarantee": {"gpu": 8},
            "share": "25%",
            "limit": {"gpu": 20},
        },
    }
    found = manifests(workspace.build(edited(NVL, {"queues": queues})), "Queue")
    assert [
        (name, each["spec"]["guarantee"]["resource"][GPU], each["spec"]["deserved"][GPU])
        for name, each in found.items()
    ] == [
        ("all", "108", "120"),
        ("a", "100", "100"),
        ("b", "8", "20"),
    ]


def test_hypernodes_are_one_tree(workspace):
    domains = {
        "near": {"kind": "NVL72", "hosts": "n[1-2]"},
        "wide": {"kind": "NVL72", "hosts": "n[5-8]"},
    }
    found = manifests(workspace.build(edited(CABLED, {"nvlink_domains": domains})), "HyperNode")
    assert {
        name: (
            each["spec"]["tier"],
            [m["selector"]["exactMatch"]["name"] for m in each["spec"]["members"]],
        )
        for name, each in found.items()
    } == {
        "near": (1, ["n1", "n2"]),
        "wide": (1, ["n5", "n6", "n7", "n8"]),
        "f-group-01": (2, ["near"]),
        "f-group-02": (2, ["n3", "n4"]),
        "f-pod-01": (3, ["f-group-01", "f-group-02"]),
        "f-pod-02": (3, ["wide"]),
        "f-core": (4, ["f-pod-01", "f-pod-02"]),
    }


def test_the_scheduler_is_set_to_act_on_all_of_it(workspace):
    (config_map,) = manifests(workspace.build(CABLED), "ConfigMap").values()
    config = yaml.safe_load(config_map["data"]["volcano-scheduler.conf"])
    plugins = {each["name"]: each for tier in config["tiers"] for each in tier["plugins"]}
    assert "network-topology-aware" in plugins
    assert (
        "proportion" in plugins,
        plugins["capacity"]["enableHierarchy"],
        "reclaim" in config["actions"],
    ) == (False, True, True)


def test_each_window_shrinks_queues_before_it_grows_others(workspace):
    job = manifests(workspace.build(PIPELINE), "CronJob")["hetero-iac-night"]["spec"]
    pod = job["jobTemplate"]["spec"]["template"]["spec"]
    patches = [
        (each["name"], json.loads(each["command"][-1])["spec"]["deserved"][GPU])
        for each in pod["initContainers"] + pod["containers"]
    ]
    assert (job["schedule"], job["timeZone"]) == ("0 20 * * *", "Asia/Shanghai")
    assert patches == [("inference", "8"), ("training", "32")]


@pytest.mark.parametrize(
    ("hour", "window"), [(0, "day"), (11, "day"), (12, "night"), (23, "night")]
)
def test_a_new_queue_starts_in_the_window_of_its_time_zone(workspace, hour, window):
    waves = json.loads(workspace.build(PIPELINE)["pulumi/resources.json"])["waves"]
    (queue,) = (each for each in waves["services"] if each["name"] == "training")
    assert (
        current_window(queue["properties"], None, datetime(2026, 1, 1, hour, tzinfo=UTC)) == window
    )


def test_slurm_blocks_are_the_nvlink_domains(workspace):
    files = workspace.build(edited(NVL, ON_SLURM))
    assert files["hosts/head/etc/slurm/hetero-iac/topology.conf"].splitlines()[1:] == [
        "BlockName=other Nodes=tray[19-36]",
        "BlockName=rack Nodes=tray[1-18]",
        "BlockSizes=18,36",
    ]
    assert files["hosts/tray7/etc/slurm/hetero-iac/gres.conf"].splitlines()[1:] == [
        "NodeName=tray[1-36] Name=gpu Type=gb200 File=/dev/nvidia[0-3]"
    ]


@pytest.mark.tools
def test_a_real_slurmctld_loads_the_tree(workspace):
    need_root()
    need_programs("slurmctld", "scontrol", "munged")
    workspace.compile(edited(CABLED, ON_SLURM))

    def load(edit):
        sandbox = ("timeout", 60, "unshare", "--net", "--mount", "--pid", "--fork", "--kill-child")
        return run(*sandbox, "bash", "-ec", SLURMCTLD, "-", edit, cwd=workspace.folder, check=False)

    loaded = load("")
    assert (
        "SwitchName=f-pod-02 Level=1 LinkSpeed=1 Nodes=n[5-8] Switches=f-group-[03-04]"
        in loaded.stdout
    ), loaded.stderr
    assert loaded.stdout.splitlines()[-1] == "q 8 16 gpu:gb200:4"
    assert "fatal" in load("s/Switches=f-pod/Switches=no-pod/").stderr


def test_yarn_gets_its_resource_types_plugins_and_queues(workspace):
    files = workspace.build(
        edited(PIPELINE, {"queues.adhoc": {"scheduler": "offline", "guarantee": {"gpu": 8}}})
    )
    folder = "etc/hadoop/conf"
    assert (
        properties(files[f"hosts/etl01/{folder}/resource-types.xml"])["yarn.resource-types"]
        == "yarn.io/gpu"
    )
    assert (
        properties(files[f"hosts/etl01/{folder}/hetero-iac-yarn-site.xml"])[
            "yarn.nodemanager.resource-plugins"
        ]
        == "yarn.io/gpu"
    )
    found = {
        k.removeprefix("yarn.scheduler.capacity."): v
        for k, v in properties(files[f"hosts/rm01/{folder}/capacity-scheduler.xml"]).items()
    }
    assert found["resource-calculator"].endswith("DominantResourceCalculator")
    assert found["root.queues"] == "adhoc,features"
    assert found["root.features.capacity"] == "[memory=2097152,vcores=256,yarn.io/gpu=24]"
    assert found["root.features.maximum-capacity"] == "[memory=4194304,vcores=512,yarn.io/gpu=32]"


def test_workloads_are_routed_and_compiled_for_their_engines(workspace):
    files = workspace.build(PIPELINE)
    spark = dict(
        line.split(" ", 1)
        for line in files["workloads/feature-build/spark-defaults.conf"].splitlines()
    )
    assert {
        "spark.plugins": "com.nvidia.spark.SQLPlugin",
        "spark.executor.resource.gpu.amount": "1",
        "spark.task.resource.gpu.amount": "0.0833",
        "spark.yarn.queue": "root.features",
    }.items() < spark.items()
    flink = yaml.safe_load(files["workloads/ingest/config.yaml"])
    assert (flink["external-resources"], flink["external-resource.fpga.kubernetes.config-key"]) == (
        "fpga",
        U250,
    )
    assert "fpga-queue" in files["workloads/ingest/pod-template.yaml"]
    deployment, _ = yaml.safe_load_all(files["workloads/moderation/deployment.yaml"])
    pod = deployment["spec"]["template"]
    assert pod["metadata"]["annotations"] == {"scheduling.volcano.sh/queue-name": "gpu-queue"}
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {
        "cpu": "8",
        "memory": "32Gi",
        GPU: "1",
    }


def test_a_job_on_nvlink_stays_in_one_domain_and_its_text_stays_text(workspace):
    job = {
        "engine": "job",
        "queue": "q",
        "replicas": 4,
        "each": {"gpu": 4},
        "nvlink": True,
        "command": ["echo", "$(HOME) 'x'"],
    }
    files = workspace.build(edited(NVL, {"workloads.llm": job | {"image": "train"}}))
    domain, volcano = yaml.safe_load_all(files["workloads/llm/job.yaml"])
    assert (domain["kind"], volcano["spec"]["networkTopology"]) == (
        "ComputeDomain",
        {"mode": "hard", "highestTierAllowed": 1},
    )
    assert volcano["spec"]["tasks"][0]["template"]["spec"]["containers"][0]["command"] == [
        "echo",
        "$$(HOME) 'x'",
    ]
    script = workspace.build(edited(NVL, ON_SLURM | {"workloads.llm": job}))[
        "workloads/llm/job.sbatch"
    ]
    assert run("sh", "-c", 'srun() { "$@"; }\n' + script).stdout == "$(HOME) 'x'\n"


def test_no_plugin_offers_victims_before_guarantees_are_looked_at(workspace):
    (config_map,) = manifests(workspace.build(CABLED), "ConfigMap").values()
    tiers = yaml.safe_load(config_map["data"]["volcano-scheduler.conf"])["tiers"]
    # These call AddReclaimableFn, in pkg/scheduler/plugins of volcano-sh/volcano.
    offering = {"gang", "conformance", "capacity"}
    assert [
        {p["name"] for p in tier["plugins"] if p.get("enableReclaimable", True)} & offering
        for tier in tiers
    ] == [set(), {"conformance", "capacity"}]
