"""Plain Linux with FRR. Its configuration is a file of ours, which `steps/frr.py` loads."""

from .driver import Router


class Driver(Router):
    runs_lldp_by_itself = False
