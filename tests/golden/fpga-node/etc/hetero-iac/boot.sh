#!/bin/bash
# Written by hetero-iac from its spec. Changes made here are lost.
# Usage: boot.sh [--check] [setup] [hardware] [software] [storage] [verify] [health]
source "${BASH_SOURCE[0]%/*}/steps.sh"
source "${BASH_SOURCE[0]%/*}/nic-steps.sh"
source "${BASH_SOURCE[0]%/*}/accelerator-steps.sh"

setup() {
    # The U250 cards
    packages '' xrt
}

hardware() {
    # The U250 cards
    load_shell 10ee:5004,10ee:d004 xilinx_u250_gen3x16_xdma_shell_4_1
    shell_is 10ee:5004,10ee:d004 xilinx_u250_gen3x16_xdma_shell_4_1 2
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
