---
- name: Probe the fabric again, while the switches' timers run
  hetero.iac.probe:
    flows: "{{ item.found.answered }}"
    timeout: "{{ hetero_bgp_timeout }}"
  delegate_to: "{{ item.item.host }}"
  loop: "{{ device_working_probes }}"
  loop_control:
    label: "{{ item.item.fabric }}"
    break_when: device_probed_after.found.fault is defined
  run_once: true # noqa: run-once[task]
  ignore_unreachable: true
  ignore_errors: true # or Ansible ends the play at an unreachable host of a run_once task
  failed_when: false
  register: device_probed_after

- name: Keep the switch's change, or revert it if the fabric has stopped forwarding
  hetero.iac.device:
    confirm_unless: >-
      {{ device_lost_probes | map(attribute='found.fault')
      | zip(device_lost_probes | map(attribute='item.item.fabric'))
      | map('join', '. If the change has to stop traffic, approve interrupt:') }}
  vars:
    device_lost_probes: "{{ device_probed_after.results | selectattr('found.fault', 'defined') }}"
