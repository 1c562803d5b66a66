#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"

setup() {
    :
}

hardware() {
    # Subnet managers
    ensure active 'systemctl is-active hetero-opensm-net.service' 'systemctl start hetero-opensm-net.service' 'systemctl stop hetero-opensm-net.service'
}

software() {
    :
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
