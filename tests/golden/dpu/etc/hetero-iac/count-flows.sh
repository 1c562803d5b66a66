#!/bin/sh
# Written by hetero-iac: publishes the number of offloaded flows to node_exporter.
set -eu
folder=/var/lib/prometheus/node-exporter
mkdir -p $folder
ovs-appctl upcall/show |
    awk '/offloaded flows/ { flows += $NF; seen = 1 }
        END { if (seen) print "hetero_ovs_offloaded_flows", flows }' >$folder/hetero-iac.part
mv $folder/hetero-iac.part $folder/hetero-iac.prom
