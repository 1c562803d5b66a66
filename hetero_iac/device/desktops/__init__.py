"""The life cycle of desktops, with a driver for each hypervisor."""
