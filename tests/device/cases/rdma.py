"""These steps read only files."""

from hetero_iac.device.steps.rdma import NcclDevices, RdmaDeviceName
from tests.device.cases import Case

PORTS = {f"/sys/class/net/eth{n}/device/infiniband/mlx5_{n * 10 + 1}/uevent": "" for n in range(2)}

CASES = [
    Case(
        NcclDevices("/etc/nccl.conf", ["eth0", "eth1"]),
        "is NCCL_IB_HCA==mlx5_0, not NCCL_IB_HCA==mlx5_1,mlx5_11",
        files=PORTS | {"/etc/nccl.conf": "NCCL_IB_TC=106\nNCCL_IB_HCA==mlx5_0\n"},
        writes={"/etc/nccl.conf": "NCCL_IB_TC=106\nNCCL_IB_HCA==mlx5_1,mlx5_11\n"},
    ),
    Case(
        RdmaDeviceName("eth2", "mlx5_21"),
        "eth2 has no RDMA device",
        appear={"/sys/class/net/eth2/device/infiniband/mlx5_21/uevent": ""},
    ),
]
