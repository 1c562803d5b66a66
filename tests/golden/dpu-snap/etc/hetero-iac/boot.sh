#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"
source "${BASH_SOURCE[0]%/*}/dpu-steps.sh"

setup() {
    # Open vSwitch's hardware offload
    hardware_offload true
}

hardware() {
    # Huge pages
    huge_pages 2048
    # SNAP's class
    roce_tos enp3s0f0s0 106
    roce_tos enp3s0f1s0 106
    # DSCP trust, PFC and ETS on the NICs
    run 'enabled 0 0 0 1 0 0 0 0' 'mlnx_qos -i p0' mlnx_qos -i p0 --trust dscp --pfc 0,0,0,1,0,0,0,0 --prio_tc 0,1,2,3,4,5,6,7 --tsa ets,ets,ets,ets,ets,ets,strict,ets --tcbw 50,0,0,50,0,0,0,0 --cable_len 5
    run '' true mlnx_qos -i p0 --dscp2prio set,0,0
    run '' true mlnx_qos -i p0 --dscp2prio set,26,3
    run '' true mlnx_qos -i p0 --dscp2prio set,48,6
    run 'enabled 0 0 0 1 0 0 0 0' 'mlnx_qos -i p1' mlnx_qos -i p1 --trust dscp --pfc 0,0,0,1,0,0,0,0 --prio_tc 0,1,2,3,4,5,6,7 --tsa ets,ets,ets,ets,ets,ets,strict,ets --tcbw 50,0,0,50,0,0,0,0 --cable_len 5
    run '' true mlnx_qos -i p1 --dscp2prio set,0,0
    run '' true mlnx_qos -i p1 --dscp2prio set,26,3
    run '' true mlnx_qos -i p1 --dscp2prio set,48,6
    # CNP marking
    cnp_marking p0 48 6
    cnp_marking p1 48 6
}

software() {
    # enp3s0f0s0: SNAP's way to the portals
    hardware_address enp3s0f0s0 02:00:c6:13:00:01
    setting /proc/sys/net/ipv4/conf/enp3s0f0s0/arp_ignore 2
    setting /proc/sys/net/ipv4/conf/enp3s0f0s0/arp_announce 2
    setting /proc/sys/net/ipv4/conf/enp3s0f0s0/rp_filter 2
    setting /proc/sys/net/ipv4/conf/enp3s0f0s0/accept_local 1
    setting /proc/sys/net/ipv4/conf/enp3s0f0s0/ignore_routes_with_linkdown 1
    link enp3s0f0s0 9000
    address enp3s0f0s0 198.19.0.1/31
    route 198.19.0.9 198.19.0.0 enp3s0f0s0 1000 100
    route 198.19.0.9 198.19.0.0 enp3s0f0s0 main 100
    route 198.19.0.13 198.19.0.0 enp3s0f0s0 1000 100
    route 198.19.0.13 198.19.0.0 enp3s0f0s0 main 100
    rule 198.19.0.1 1000
    # p0: n1 eth0 to f-leaf-01 swp1
    link p0 9216
    link pf0hpf 9216
    link en3f0pf0sf0 9216
    bridge ovsbr1 p0 pf0hpf en3f0pf0sf0
    flows ovsbr1 /etc/hetero-iac/ovsbr1.flows
    # enp3s0f1s0: SNAP's way to the portals
    hardware_address enp3s0f1s0 02:00:c6:13:00:03
    setting /proc/sys/net/ipv4/conf/enp3s0f1s0/arp_ignore 2
    setting /proc/sys/net/ipv4/conf/enp3s0f1s0/arp_announce 2
    setting /proc/sys/net/ipv4/conf/enp3s0f1s0/rp_filter 2
    setting /proc/sys/net/ipv4/conf/enp3s0f1s0/accept_local 1
    setting /proc/sys/net/ipv4/conf/enp3s0f1s0/ignore_routes_with_linkdown 1
    link enp3s0f1s0 9000
    address enp3s0f1s0 198.19.0.3/31
    route 198.19.0.11 198.19.0.2 enp3s0f1s0 1001 100
    route 198.19.0.11 198.19.0.2 enp3s0f1s0 main 101
    route 198.19.0.15 198.19.0.2 enp3s0f1s0 1001 100
    route 198.19.0.15 198.19.0.2 enp3s0f1s0 main 101
    rule 198.19.0.3 1001
    # p1: n1 eth1 to f-leaf-02 swp1
    link p1 9216
    link pf1hpf 9216
    link en3f1pf1sf0 9216
    bridge ovsbr2 p1 pf1hpf en3f1pf1sf0
    flows ovsbr2 /etc/hetero-iac/ovsbr2.flows
}

storage() {
    # SNAP's paths to the portals
    snap_path nqn.2026-01.com.example:data rdma 198.19.0.9 4420 198.19.0.1
    snap_path nqn.2026-01.com.example:data rdma 198.19.0.13 4420 198.19.0.1
    snap_path nqn.2026-01.com.example:data rdma 198.19.0.11 4420 198.19.0.3
    snap_path nqn.2026-01.com.example:data rdma 198.19.0.15 4420 198.19.0.3
    # The disk that SNAP shows the host
    snap_disk round_robin 039a52de-e603-5183-904e-5789d353bbfe
}

verify() {
    :
}

health() {
    # The cards' link speeds and temperatures
    port_is_healthy p0 200000
    port_is_healthy p1 200000
    # The card's switch
    owns_the_switch p0
    owns_the_switch p1
}

main "$@"
