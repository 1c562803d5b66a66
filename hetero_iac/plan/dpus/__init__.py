"""DPUs: their profiles, firmware settings and NVMe paths."""
