"""Rules for schedulers, queues and workloads."""
