---
# The lock makes a restart wait for any step under way, such as an install on another card.
device_restart_commands:
  reboot: flock /run/hetero-iac.lock sh -c 'systemctl reboot'
  # A warm reboot leaves the cards powered, and their firmware as it was.
  power-cycle: flock /run/hetero-iac.lock sh -c 'sync && ipmitool chassis power cycle'
# A card can need one each to regain its rshim, for an image, for its firmware and for its offloads.
device_max_restarts: 4
