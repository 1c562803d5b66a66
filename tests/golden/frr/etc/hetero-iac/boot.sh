#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"

setup() {
    :
}

hardware() {
    # Breakout
    split_cage swp1 2
    split_cage swp62 2
    split_cage swp64 2
    # Speed and FEC
    run '' true ethtool -s swp1s0 autoneg off speed 400000 lanes 4
    run '' true ethtool --set-fec swp1s0 encoding rs
    run '' true ethtool -s swp1s1 autoneg off speed 400000 lanes 4
    run '' true ethtool --set-fec swp1s1 encoding rs
    run '' true ethtool -s swp62s0 autoneg off speed 400000 lanes 4
    run '' true ethtool --set-fec swp62s0 encoding rs
    run '' true ethtool -s swp62s1 autoneg off speed 400000 lanes 4
    run '' true ethtool --set-fec swp62s1 encoding rs
    run '' true ethtool -s swp63 autoneg off speed 400000 lanes 8
    run '' true ethtool --set-fec swp63 encoding rs
    run '' true ethtool -s swp64s1 autoneg off speed 400000 lanes 4
    run '' true ethtool --set-fec swp64s1 encoding rs
    # DSCP trust and PFC
    run '' true dcb app replace dev swp1s0 dscp-prio 0:0 26:3 48:6
    run '0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off' 'dcb pfc show dev swp1s0 prio-pfc' dcb pfc set dev swp1s0 prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
    run '' true dcb app replace dev swp1s1 dscp-prio 0:0 26:3 48:6
    run '0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off' 'dcb pfc show dev swp1s1 prio-pfc' dcb pfc set dev swp1s1 prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
    run '' true dcb app replace dev swp62s0 dscp-prio 0:0 26:3 48:6
    run '0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off' 'dcb pfc show dev swp62s0 prio-pfc' dcb pfc set dev swp62s0 prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
    run '' true dcb app replace dev swp62s1 dscp-prio 0:0 26:3 48:6
    run '0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off' 'dcb pfc show dev swp62s1 prio-pfc' dcb pfc set dev swp62s1 prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
    run '' true dcb app replace dev swp63 dscp-prio 0:0 26:3 48:6
    run '0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off' 'dcb pfc show dev swp63 prio-pfc' dcb pfc set dev swp63 prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
    run '' true dcb app replace dev swp64s1 dscp-prio 0:0 26:3 48:6
    run '0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off' 'dcb pfc show dev swp64s1 prio-pfc' dcb pfc set dev swp64s1 prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
}

software() {
    # Forwarding
    setting /proc/sys/net/ipv4/ip_forward 1
    setting /proc/sys/net/ipv6/conf/all/forwarding 1
    setting /proc/sys/net/ipv4/fib_multipath_hash_policy 1
    setting /proc/sys/net/ipv4/conf/all/rp_filter 0
    # Ports
    setting /proc/sys/net/ipv4/conf/swp1s0/rp_filter 0
    link swp1s0 9216
    setting /proc/sys/net/ipv4/conf/swp1s1/rp_filter 0
    link swp1s1 9216
    setting /proc/sys/net/ipv4/conf/swp62s0/rp_filter 0
    link swp62s0 9216
    setting /proc/sys/net/ipv4/conf/swp62s1/rp_filter 0
    link swp62s1 9216
    setting /proc/sys/net/ipv4/conf/swp63/rp_filter 0
    link swp63 9216
    setting /proc/sys/net/ipv4/conf/swp64s1/rp_filter 0
    link swp64s1 9216
}

storage() {
    :
}

verify() {
    :
}

health() {
    :
}

main "$@"
