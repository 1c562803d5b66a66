---
# meta/argument_specs.yml describes each of these.
hetero_build: "{{ playbook_dir }}/.."
hetero_os: linux
hetero_lldp_file: "{{ playbook_dir }}/lldp.json"
hetero_lldp_raise_ports: false
hetero_lldp_wait: 35
