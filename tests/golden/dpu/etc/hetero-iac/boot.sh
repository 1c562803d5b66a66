#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"
source "${BASH_SOURCE[0]%/*}/dpu-steps.sh"

setup() {
    # Open vSwitch's hardware offload
    hardware_offload true
    # IPsec offload
    ipsec_offload
}

hardware() {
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
    # DCQCN
    congestion p0 roce_rp/rpg_min_dec_fac rp_min_dec_fac 64
    congestion p1 roce_rp/rpg_min_dec_fac rp_min_dec_fac 64
}

software() {
    # p0: n1 eth0 to f-leaf-01 swp1
    link p0 9216
    link pf0hpf 9216
    bridge ovsbr1 p0 pf0hpf
    flows ovsbr1 /etc/hetero-iac/ovsbr1.flows
    rate_limit pf0hpf 100000000
    late_port ovsbr1 pf0vf0 9216
    late_port ovsbr1 pf0vf1 9216
    mirror ovsbr1 audit0
    # p1: n1 eth1 to f-leaf-02 swp1
    link p1 9216
    link pf1hpf 9216
    bridge ovsbr2 p1 pf1hpf
    flows ovsbr2 /etc/hetero-iac/ovsbr2.flows
    rate_limit pf1hpf 100000000
    late_port ovsbr2 pf1vf0 9216
    late_port ovsbr2 pf1vf1 9216
    mirror ovsbr2 audit1
}

storage() {
    :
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
