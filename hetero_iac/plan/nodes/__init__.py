"""Nodes: their NICs, racks, MIG layouts and NVLink domains."""
