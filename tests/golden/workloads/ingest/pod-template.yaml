# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Pod
metadata:
  annotations:
    scheduling.volcano.sh/queue-name: fpga-queue
spec:
  schedulerName: volcano
  containers:
  - name: flink-main-container
