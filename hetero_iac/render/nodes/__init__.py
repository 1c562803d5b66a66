"""Linux nodes: their network ports and their accelerators."""
