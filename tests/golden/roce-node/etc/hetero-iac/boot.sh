#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"
source "${BASH_SOURCE[0]%/*}/accelerator-steps.sh"

setup() {
    :
}

hardware() {
    # DSCP trust, PFC and ETS on the NICs
    run 'enabled 0 0 0 1 0 0 0 0' 'mlnx_qos -i rail0' mlnx_qos -i rail0 --trust dscp --pfc 0,0,0,1,0,0,0,0 --prio_tc 0,1,2,3,4,5,6,7 --tsa ets,ets,ets,ets,ets,ets,strict,ets --tcbw 50,0,0,50,0,0,0,0 --cable_len 5
    run '' true mlnx_qos -i rail0 --dscp2prio set,0,0
    run '' true mlnx_qos -i rail0 --dscp2prio set,26,3
    run '' true mlnx_qos -i rail0 --dscp2prio set,48,6
    run 'enabled 0 0 0 1 0 0 0 0' 'mlnx_qos -i rail1' mlnx_qos -i rail1 --trust dscp --pfc 0,0,0,1,0,0,0,0 --prio_tc 0,1,2,3,4,5,6,7 --tsa ets,ets,ets,ets,ets,ets,strict,ets --tcbw 50,0,0,50,0,0,0,0 --cable_len 5
    run '' true mlnx_qos -i rail1 --dscp2prio set,0,0
    run '' true mlnx_qos -i rail1 --dscp2prio set,26,3
    run '' true mlnx_qos -i rail1 --dscp2prio set,48,6
    # CNP marking
    cnp_marking rail0 48 6
    cnp_marking rail1 48 6
    # RoCE v2 and its type of service
    roce_tos rail0 106
    roce_tos rail1 106
    # NCCL's RDMA devices
    nccl_devices /etc/nccl.conf rail0 rail1
    # GPUDirect
    acs_off
    peer_memory
}

software() {
    # rail0: compute-leaf-01 swp1
    setting /proc/sys/net/ipv4/conf/rail0/arp_ignore 2
    setting /proc/sys/net/ipv4/conf/rail0/arp_announce 2
    setting /proc/sys/net/ipv4/conf/rail0/rp_filter 2
    setting /proc/sys/net/ipv4/conf/rail0/accept_local 1
    setting /proc/sys/net/ipv4/conf/rail0/ignore_routes_with_linkdown 1
    link rail0 9000
    address rail0 198.19.0.1/31
    route 198.18.0.0/24 198.19.0.0 rail0 1000 100
    route 198.18.0.0/24 198.19.0.0 rail0 main 100
    route 198.19.0.0/20 198.19.0.0 rail0 1000 100
    route 198.19.0.0/20 198.19.0.0 rail0 main 100
    rule 198.19.0.1 1000
    # rail1: compute-leaf-02 swp1
    setting /proc/sys/net/ipv4/conf/rail1/arp_ignore 2
    setting /proc/sys/net/ipv4/conf/rail1/arp_announce 2
    setting /proc/sys/net/ipv4/conf/rail1/rp_filter 2
    setting /proc/sys/net/ipv4/conf/rail1/accept_local 1
    setting /proc/sys/net/ipv4/conf/rail1/ignore_routes_with_linkdown 1
    link rail1 9000
    address rail1 198.19.0.3/31
    route 198.18.0.0/24 198.19.0.2 rail1 1001 100
    route 198.18.0.0/24 198.19.0.2 rail1 main 101
    route 198.19.0.0/20 198.19.0.2 rail1 1001 100
    route 198.19.0.0/20 198.19.0.2 rail1 main 101
    rule 198.19.0.3 1001
}

storage() {
    :
}

verify() {
    # Full-sized packets pass
    reaches rail0 198.19.0.0 9000
    reaches rail1 198.19.0.2 9000
}

health() {
    :
}

main "$@"
