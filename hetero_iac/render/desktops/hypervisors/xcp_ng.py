"""XCP-ng has XenServer's toolstack. Its catalog entry leaves out NVIDIA vGPU."""

from hetero_iac.render.desktops.hypervisors.xenserver import refusals, render

__all__ = ["refusals", "render"]
