---
- name: Install the DPU's image, or wake it, from its host
  hetero.iac.device:
    scopes: [card-from-host]
    found: "{{ device_applied.found | default({}) }}"
  delegate_to: "{{ hetero_host }}"
  register: device_from_host
  when: device_applied is unreachable or device_applied.found.release is defined

- name: Restart the host for the DPU
  ansible.builtin.include_tasks: restart.yml
  vars:
    device_restart_kind: "{{ device_from_host.restart | default(device_applied.restart) }}"
  when: device_from_host.restart is defined or device_applied.restart is defined

- name: Apply the steps of a DPU that did not answer
  hetero.iac.device:
    scopes: "{{ hetero_scopes }}"
  when: device_applied is unreachable
