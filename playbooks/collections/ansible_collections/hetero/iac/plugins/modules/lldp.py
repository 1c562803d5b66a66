"""Only the documentation: the action plugin of this name does the work."""

DOCUMENTATION = """
module: lldp
short_description: Read a device's LLDP neighbours, and how it announces itself to them
author: The hetero-iac project
description:
  - Every OS gives the same view, which is what C(hetero-iac check-cables) reads.
  - Switch systems run LLDP by themselves, and are only read. On plain Linux it starts lldpd.
  - It needs the variable C(hetero_build).
options:
  stage:
    description: Start lldpd, read the neighbours, or put raised ports down again.
    type: str
    choices: [start, read, lower]
    required: true
  os:
    description: The switch's OS, as the spec names it.
    type: str
    default: linux
  raise_ports:
    description: Whether V(start) brings up the ports of plain Linux that are down.
    type: bool
    default: false
  ports:
    description: The ports that V(lower) puts down.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Read a switch's neighbours
  hetero.iac.lldp:
    stage: read
    os: eos
"""

RETURN = """
found:
  description: The ports that V(start) has C(raised), or the C(view) that V(read) gives.
  type: dict
  returned: success
"""
