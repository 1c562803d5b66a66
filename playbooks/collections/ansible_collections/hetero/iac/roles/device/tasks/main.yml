---
# Ansible's cost is tasks times hosts, so all that is not always needed is behind one include.
- name: Apply the device's steps
  hetero.iac.device:
    scopes: "{{ hetero_scopes }}"
  # A DPU may be blank, or in NIC mode. Its host can mend both.
  ignore_unreachable: "{{ hetero_host is defined and hetero_host_is_ours and hetero_hardware != 'skip' }}"
  register: device_applied

- name: Follow up on the result
  ansible.builtin.include_tasks: "{{ device_applied.follow_up | default('card') }}.yml"
  when: device_applied.follow_up is defined or device_applied is unreachable
