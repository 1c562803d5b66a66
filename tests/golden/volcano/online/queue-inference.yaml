# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: inference
  labels:
    app.kubernetes.io/managed-by: hetero-iac
spec:
  parent: root
  reclaimable: true
  affinity:
    nodeGroupAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - vision
