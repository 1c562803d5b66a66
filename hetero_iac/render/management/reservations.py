"""The reservations as CSV, and the switches' scripts, for a site with its own DHCP server.

No cell holds free text: each is a checked name, address or serial number.
"""

from hetero_iac.plan.model import Plan
from hetero_iac.render.formats import Files, as_csv
from hetero_iac.render.management.boot_files import switch_script
from hetero_iac.render.management.server import script_option

_COLUMNS = ("name", "address", "mac", "serial", "switch", "port", "script_option", "script")


def render_reservations(plan: Plan) -> Files:
    if not (network := plan.management):
        return {}
    files, rows = {}, []
    for name, reservation in network.reservations.items():
        path = None
        if script := switch_script(plan, network, plan.all_devices[reservation.device]):
            files[path := f"first-boot/{name}"] = script
        identity = (name, reservation.address, reservation.mac, reservation.serial)
        socket = reservation.port.device_and_port if reservation.port else (None, None)
        rows.append((*identity, *socket, script_option(plan, reservation), path))
    return files | {"reservations.csv": as_csv(_COLUMNS, rows, line_end="\n")}
