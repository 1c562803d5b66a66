"""What each platform can do: the format of the files in data/platforms/.

A spec key names the feature that it needs, and a platform lists the features that it has.
`rules/platforms.py` refuses the difference.
"""

from hetero_iac.catalog.compute import Engine
from hetero_iac.catalog.gpus import Edition, Mechanism, Mode, SriovDriver
from hetero_iac.values.base import Choice, Model, Text, doc
from hetero_iac.values.quantities import Percent


class Feature(Choice):
    """Something that a spec can ask of a platform. Each kind of platform has its own."""


class SwitchFeature(Feature):
    ADAPTIVE_ROUTING = "adaptive-routing"
    BGP_NUMBERED = "bgp-numbered"
    BGP_UNNUMBERED = "bgp-unnumbered"
    DRAIN = "drain"
    EXTERNAL_PEERS = "external-peers"
    EXTRA = "extra"
    FEC = "fec"
    QUEUE_MANAGEMENT = "queue-management"
    """ECN marking, ETS shares and the PFC watchdog. Their lack is a warning."""
    TRAFFIC_CLASSES = "traffic-classes"
    """Trusting DSCP, and PFC for the lossless classes."""


class HypervisorFeature(Feature):
    CONCURRENT = "concurrent"
    FABRIC_PORTS = "fabric-ports"
    IMAGE_URL = "image-url"
    KERNEL_SETTINGS = "kernel-settings"
    LICENSE_TOKEN = "license-token"
    MIG = "mig"
    MIXED_SIZES = "mixed-sizes"
    NETWORK = "network"
    PERSISTENT = "persistent"
    PINNED_MAC = "pinned-mac"
    PINNED_UUID = "pinned-uuid"
    SHARED_STORAGE = "shared-storage"
    VLAN = "vlan"


class SchedulerFeature(Feature):
    BLOCK_TOPOLOGY = "block-topology"
    """It knows NVLink domains only as blocks, which `topology` chooses in place of a tree."""
    CONTAINERS = "containers"
    CONTROLLER = "controller"
    """Its daemon runs on one of our nodes, which the spec has to name."""
    FPGA_PLUGIN = "fpga-plugin"
    GUARANTEE = "guarantee"
    KUBERNETES = "kubernetes"
    """It is configured by Kubernetes objects, and not by files on its nodes."""
    LIMIT = "limit"
    NVLINK_GROUPS = "nvlink-groups"
    PRIORITY = "priority"
    QUEUE_NODES = "queue-nodes"
    QUEUE_TREE = "queue-tree"
    SHARE = "share"
    WINDOWS = "windows"


class Platform(Model):
    title: Text = doc("What messages call the platform.")
    features: frozenset[Feature] = doc("What a spec may ask of the platform.", default=frozenset())


class PortNames(Model):
    """Format strings, whose fields data/platforms/switch_os.yaml explains."""

    whole: Text = doc("The name of a port that fills its cage.")
    split: Text | None = doc("The name of a breakout port. Default: `whole`.", default=None)
    single_lane: Text | None = doc(
        "The name in a cage of one lane. Default: `whole`.", default=None
    )


class SwitchPlatform(Platform):
    features: frozenset[SwitchFeature] = frozenset()
    ports: PortNames = doc("How the system names its ports.")
    max_mtu: int = doc("The highest MTU of a port.")
    max_ecmp_paths: int = doc("The most next hops in one ECMP group.")
    node_exporter: bool = doc("True if Prometheus can scrape it as a Linux host.", default=True)
    infiniband: bool = doc("True if a subnet manager programs it, and we do not.", default=False)


class HypervisorPlatform(Platform):
    features: frozenset[HypervisorFeature] = frozenset()
    modes: tuple[Mode, ...] = doc("The ways in which a desktop can get its graphics.")
    mechanisms: tuple[Mechanism, ...] = doc("The vGPU mechanisms that it runs.", default=())
    sriov_drivers: tuple[SriovDriver, ...] = doc("The SR-IOV drivers that it runs.", default=())
    one_vgpu_type: bool = doc(
        "True if the vGPUs on one GPU must have the same type, and not only the same size.",
        default=False,
    )
    shared_edition: Edition | None = doc(
        "The NVIDIA licence that a desktop in the mode `shared` takes.", default=None
    )
    runs_linux: bool = doc(
        "True if its hosts are ordinary Linux nodes, with systemd and Python.", default=False
    )
    sudo: bool = doc("True if its hosts have sudo.", default=True)
    shell: Text | None = doc("Ansible's name for its shell, if that is not sh.", default=None)


class ResourceNames(Model):
    """Format strings, whose fields data/platforms/schedulers.yaml explains."""

    gpu: Text = doc("The scheduler's name for a whole GPU.")
    gpu_beside_mig: Text | None = doc(
        "That name in a cluster that also has MIG instances. Default: `gpu`.", default=None
    )
    mig: Text | None = doc("The name for a MIG instance, if it can schedule one.", default=None)
    fpga: Text | None = doc("The name for an FPGA, if it can schedule one.", default=None)


class SchedulerPlatform(Platform):
    features: frozenset[SchedulerFeature] = frozenset()
    engines: tuple[Engine, ...] = doc("The engines that its back end writes workloads for.")
    resources: ResourceNames = doc("What it calls the devices of a node.")
    usable_memory: Percent = doc("The part of a node's memory that jobs can have.", default=100)
    reserves_guarantees: bool = doc("True if it never lends what is guaranteed.", default=False)
    fills_nodes_evenly: bool = doc("True if a job has as many tasks on each node.", default=False)
    guesses_node_size: bool = doc(
        "True if it takes a node of unstated size for a tiny one.", default=False
    )
