#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"
source "${BASH_SOURCE[0]%/*}/scheduler-steps.sh"

setup() {
    # YARN's settings and queues
    xml_includes /etc/hadoop/conf/yarn-site.xml /etc/hadoop/conf/hetero-iac-yarn-site.xml
    refresh_queues 0e87ef24674e4c6c
}

hardware() {
    :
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
