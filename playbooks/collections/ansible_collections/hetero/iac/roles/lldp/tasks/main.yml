---
- name: Start lldpd where it is not running
  hetero.iac.lldp:
    stage: start
    os: "{{ hetero_os }}"
    raise_ports: "{{ hetero_lldp_raise_ports }}"
  register: lldp_start
  ignore_errors: true

- name: Give the devices that have only just begun to listen the time to hear their neighbours
  ansible.builtin.wait_for:
    timeout: "{{ hetero_lldp_wait if lldp_woken else 0 }}"
  vars:
    lldp_woken: "{{ ansible_play_hosts | map('extract', hostvars, 'lldp_start') | select('changed') | list }}"
  delegate_to: localhost
  become: false
  run_once: true # noqa: run-once[task]

- name: Read the neighbours
  hetero.iac.lldp:
    stage: read
    os: "{{ hetero_os }}"
  register: lldp_read
  ignore_errors: true
  when: lldp_start.found is defined and lldp_start is success

# Only now, or the far end would have lost its link before it was read.
- name: Put the ports that were raised down again
  hetero.iac.lldp:
    stage: lower
    ports: "{{ lldp_start.found.raised }}"
  when: lldp_start.found.raised | default([]) | length > 0

- name: Keep what the device told, or why it did not
  ansible.builtin.set_fact:
    lldp_view: "{{ lldp_read.found.view | default({'error': lldp_read.msg | default(lldp_start.msg | default(''))}) }}"

- name: Write the file
  ansible.builtin.copy:
    content: "{{ {'devices': dict(ansible_play_hosts | zip(lldp_views))} | to_nice_json }}\n"
    dest: "{{ hetero_lldp_file }}"
    mode: "0644"
  vars:
    lldp_views: "{{ ansible_play_hosts | map('extract', hostvars, 'lldp_view') }}"
  delegate_to: localhost
  become: false
  run_once: true # noqa: run-once[task]
