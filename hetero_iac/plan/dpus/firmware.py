"""The mlxconfig settings that a profile and its fabrics imply."""

from hetero_iac.catalog.models import DpuModel
from hetero_iac.plan.model import PlannedFabric
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.spec.dpus import DpuMode

Settings = dict[str, str]
"""A value that starts with ">=" is a lower limit."""

_BLUEFIELD_2_MODE = ("PAGE_SUPPLIER", "ESWITCH_MANAGER", "IB_VPORT0")


def card_settings(profile: Profile, model: DpuModel) -> Settings:
    arm_off = str(int(profile.mode is DpuMode.NIC))
    settings = {"INTERNAL_CPU_MODEL": "1", "INTERNAL_CPU_OFFLOAD_ENGINE": arm_off}
    if model.generation == 2:
        settings |= {f"INTERNAL_CPU_{key}": arm_off for key in _BLUEFIELD_2_MODE}
    if vfs := profile.spec.network.vfs:
        # Fewer functions than the firmware allows are not worth a power cycle.
        settings |= {"SRIOV_EN": "1", "NUM_OF_VFS": f">={vfs}"}
    if profile.spec.storage.snap:
        settings |= {"NVME_EMULATION_ENABLE": "1", "NVME_EMULATION_NUM_PF": ">=1"}
    return settings


def port_settings(fabric: PlannedFabric) -> Settings:
    """Gives a port's settings, whose keys lack the ending that names the port."""
    return {"LINK_TYPE": "2" if fabric.routed else "1"}


def derived_keys(settings: Settings) -> set[str]:
    """Lists these settings' keys, and those that are set for each port from its fabric."""
    keys = ("LINK_TYPE", "CNP_DSCP", "CNP_802P_PRIO")
    return {*settings, *(f"{key}_P{port}" for key in keys for port in (1, 2))}
