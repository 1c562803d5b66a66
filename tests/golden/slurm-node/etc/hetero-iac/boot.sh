#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"
source "${BASH_SOURCE[0]%/*}/accelerator-steps.sh"
source "${BASH_SOURCE[0]%/*}/scheduler-steps.sh"

setup() {
    # The NVIDIA driver
    packages 580.65.06 nvidia-open nvidia-imex
    # IMEX
    unmasked nvidia-imex
    restart_for nvidia-imex c1b50336e0c5dd57
    # Slurm's include files, QOS and daemons
    line_in /etc/slurm/slurm.conf 'Include /etc/slurm/hetero-iac/slurm.conf'
    line_in /etc/slurm/gres.conf 'Include /etc/slurm/hetero-iac/gres.conf'
    line_in /etc/slurm/topology.conf 'Include /etc/slurm/hetero-iac/topology.conf'
    restart_for slurmd f425c35dd4ec4a49
}

hardware() {
    # The NVIDIA driver
    driver_is 580.65.06
    # IMEX
    imex_channel
    service nvidia-imex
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
