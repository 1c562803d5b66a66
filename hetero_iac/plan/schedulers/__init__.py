"""Schedulers: the resources that nodes offer, queues' quotas, and where workloads fit."""
