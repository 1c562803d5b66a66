---
# Only for hosts between which a desktop moves. Each task waits for all of them, and the call before
# these has checked that the targets can run their new desktops.
- name: Move desktops between hosts
  vars:
    device_move_hosts: "{{ device_applied.found.moves.hosts | intersect(ansible_play_hosts_all) }}"
    device_move_reports: >-
      {{ dict(device_move_hosts | zip(device_move_hosts | map('extract', hostvars)
      | map(attribute='device_applied.found.moves', default={}))) }}
  block:
    - name: Shut down the desktops whose targets are ready
      hetero.iac.device:
        scopes: [desktops]
        found: {round: 2, reports: "{{ device_move_reports }}"}
      register: device_applied

    - name: Start the desktops that have come
      hetero.iac.device:
        scopes: [desktops]
        found: {round: 3, reports: "{{ device_move_reports }}"}
      register: device_applied

    - name: Remove the desktops that have arrived, and start the others again
      hetero.iac.device:
        scopes: [desktops]
        found: {round: 4, reports: "{{ device_move_reports }}"}
      register: device_applied
