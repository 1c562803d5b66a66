#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"
source "${BASH_SOURCE[0]%/*}/scheduler-steps.sh"

setup() {
    # Slurm's include files, QOS and daemons
    qos q gres/gpu=72
    line_in /etc/slurm/slurm.conf 'Include /etc/slurm/hetero-iac/slurm.conf'
    line_in /etc/slurm/gres.conf 'Include /etc/slurm/hetero-iac/gres.conf'
    line_in /etc/slurm/topology.conf 'Include /etc/slurm/hetero-iac/topology.conf'
    restart_for slurmctld f425c35dd4ec4a49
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
