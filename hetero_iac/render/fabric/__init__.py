"""Fabrics: each switch's configuration, and InfiniBand's subnet managers."""
