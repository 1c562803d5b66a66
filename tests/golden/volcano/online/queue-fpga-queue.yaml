# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: fpga-queue
  labels:
    app.kubernetes.io/managed-by: hetero-iac
spec:
  parent: root
  reclaimable: true
  capability:
    amd.com/xilinx_u250_gen3x16_xdma_shell_4_1-0: '4'
    cpu: '50'
    memory: 200Gi
  affinity:
    nodeGroupAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - codec
      - vision
