---
- name: Note which probes cross the fabric before its switches change
  hetero.iac.probe:
    pairs: "{{ item.pairs }}"
    flows_per_pair: "{{ item.flows_per_pair }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ hetero_probes if device_changes_switches else [] }}"
  loop_control:
    label: "{{ item.fabric }}"
  when:
    - groups[item.group] | intersect(ansible_play_batch) | length > 0
    - ("interrupt:" ~ item.fabric) not in device_approvals
  run_once: true # noqa: run-once[task]
  # A host that cannot probe, as on the first day, takes no part.
  ignore_unreachable: true
  ignore_errors: true # or Ansible ends the play at an unreachable host of a run_once task
  failed_when: false
  register: device_probed_before

# Ansible's cost is tasks times hosts, so all that is not always needed is behind one include.
- name: Apply the steps, and confirm a switch's change even if another switch has failed
  block:
    - name: Apply the device's steps
      hetero.iac.device:
        scopes: "{{ hetero_scopes }}"
        defer_confirmation: "{{ device_working_probes | length > 0 }}"
      # A DPU may be blank, or in NIC mode. Its host can mend both.
      ignore_unreachable: "{{ device_host_can_wake_it }}"
      register: device_applied

  always:
    - name: Follow up on the result
      ansible.builtin.include_tasks: "{{ device_applied.follow_up | default('card') }}.yml"
      when: device_applied.follow_up is defined or (device_applied is unreachable and device_host_can_wake_it)
