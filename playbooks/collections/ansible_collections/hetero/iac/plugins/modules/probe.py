"""Only the documentation: the action plugin of this name does the work."""

DOCUMENTATION = """
module: probe
short_description: Find which flows cross a fabric from one of its hosts
author: The hetero-iac project
description:
  - A flow is a TCP connection to port 9, from a fixed source port. A refusal counts as an answer.
  - It changes nothing, and needs the variable C(hetero_build).
options:
  pairs:
    description: Source and target addresses, between which to find the flows that are answered.
    type: list
    elements: list
    default: []
  flows_per_pair:
    description: The number of source ports to try for each of O(pairs), to take several ECMP paths.
    type: int
    default: 2
  flows:
    description: In place of O(pairs), the flows that were answered before, and should still be.
    type: list
    elements: list
    default: []
  timeout:
    description: The seconds that O(flows) may take to come back.
    type: int
    default: 0
"""

EXAMPLES = """
- name: Note which flows work
  hetero.iac.probe:
    pairs: [[198.19.0.1, 198.19.0.9]]
  register: before

- name: See whether they still do
  hetero.iac.probe:
    flows: "{{ before.found.answered }}"
"""

RETURN = """
found:
  description: The C(answered) flows of O(pairs), or a C(fault) if any of O(flows) is lost.
  type: dict
  returned: success
"""
