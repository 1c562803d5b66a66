"""Desktops and the hypervisors that run them."""
