---
# Gathers every device's LLDP neighbours into one file, for `hetero-iac check-cables`.

- name: Gather LLDP neighbours
  hosts: hetero_switches:hetero_dpus:hetero_nodes
  gather_facts: false
  # A device that does not answer is recorded as such, and its cables are judged from the far end.
  ignore_unreachable: true
  roles: [hetero.iac.lldp]
