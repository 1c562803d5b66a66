# Written by hetero-iac from its spec. Changes made here are lost.
parallelism.default: 4
jobmanager.memory.process.size: 1600m
taskmanager.numberOfTaskSlots: 1
taskmanager.memory.process.size: 32768m
external-resources: fpga
external-resource.fpga.amount: 1
external-resource.fpga.kubernetes.config-key: amd.com/xilinx_u250_gen3x16_xdma_shell_4_1-0
kubernetes.cluster-id: ingest
kubernetes.context: pipeline
kubernetes.namespace: default
kubernetes.taskmanager.cpu.amount: 8.0
kubernetes.pod-template-file.default: pod-template.yaml
