"""What `ip -json -4 address show` prints on a switch whose ports are Linux interfaces."""

import json


def addresses(pairs):
    """`pairs` are of a port and an address with its prefix length."""
    ports = {}
    for port, address in pairs:
        local, _, length = address.partition("/")
        ports.setdefault(port, []).append({"local": local, "prefixlen": int(length)})
    return json.dumps([{"ifname": port, "addr_info": own} for port, own in ports.items()])
