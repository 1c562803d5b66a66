# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hetero-iac-schedule
  labels:
    app.kubernetes.io/managed-by: hetero-iac
rules:
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues
  resourceNames:
  - inference
  - training
  verbs:
  - get
  - patch
