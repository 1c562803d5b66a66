#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"

setup() {
    # NVMe over Fabrics
    packages '' nvme-cli
    # IPsec
    packages '' charon-systemd strongswan-swanctl
}

hardware() {
    # RoCE v2 and its type of service
    roce_tos eth0 106
    roce_tos eth1 106
    # Kernel TLS offload
    module tls
    tls_offload eth0
    tls_offload eth1
    # Virtual functions
    virtual_functions eth0 2
    virtual_functions eth1 2
    # IPsec
    service strongswan
    ipsec 40302c111628c74b
}

software() {
    # eth0: f-leaf-01 swp1
    setting /proc/sys/net/ipv4/conf/eth0/arp_ignore 2
    setting /proc/sys/net/ipv4/conf/eth0/arp_announce 2
    setting /proc/sys/net/ipv4/conf/eth0/rp_filter 2
    setting /proc/sys/net/ipv4/conf/eth0/accept_local 1
    setting /proc/sys/net/ipv4/conf/eth0/ignore_routes_with_linkdown 1
    link eth0 9000
    address eth0 198.19.0.1/31
    route 198.18.0.0/20 198.19.0.0 eth0 1000 100
    route 198.18.0.0/20 198.19.0.0 eth0 main 100
    route 198.19.0.0/16 198.19.0.0 eth0 1000 100
    route 198.19.0.0/16 198.19.0.0 eth0 main 100
    rule 198.19.0.1 1000
    # eth1: f-leaf-02 swp1
    setting /proc/sys/net/ipv4/conf/eth1/arp_ignore 2
    setting /proc/sys/net/ipv4/conf/eth1/arp_announce 2
    setting /proc/sys/net/ipv4/conf/eth1/rp_filter 2
    setting /proc/sys/net/ipv4/conf/eth1/accept_local 1
    setting /proc/sys/net/ipv4/conf/eth1/ignore_routes_with_linkdown 1
    link eth1 9000
    address eth1 198.19.0.3/31
    route 198.18.0.0/20 198.19.0.2 eth1 1001 100
    route 198.18.0.0/20 198.19.0.2 eth1 main 101
    route 198.19.0.0/16 198.19.0.2 eth1 1001 100
    route 198.19.0.0/16 198.19.0.2 eth1 main 101
    rule 198.19.0.3 1001
}

storage() {
    # NVMe over Fabrics
    module nvme_rdma
    native_multipath
    nvme_path nqn.2026-01.com.example:data rdma 198.19.0.9 4420 198.19.0.1 106
    nvme_path nqn.2026-01.com.example:data rdma 198.19.0.11 4420 198.19.0.3 106
    nvme_path nqn.2026-01.com.example:data rdma 198.19.0.13 4420 198.19.0.1 106
    nvme_path nqn.2026-01.com.example:data rdma 198.19.0.15 4420 198.19.0.3 106
    path_policy nqn.2026-01.com.example:data round-robin
}

verify() {
    # Full-sized packets pass
    reaches eth0 198.19.0.0 9000
    reaches eth1 198.19.0.2 9000
}

health() {
    :
}

main "$@"
