# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: gpu-queue
  labels:
    app.kubernetes.io/managed-by: hetero-iac
spec:
  parent: root
  reclaimable: true
  capability:
    cpu: '100'
    memory: 400Gi
    nvidia.com/gpu: '8'
  affinity:
    nodeGroupAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - codec
      - vision
