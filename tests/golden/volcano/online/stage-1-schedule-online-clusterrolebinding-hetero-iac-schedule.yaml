# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hetero-iac-schedule
  labels:
    app.kubernetes.io/managed-by: hetero-iac
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hetero-iac-schedule
subjects:
- kind: ServiceAccount
  name: hetero-iac-schedule
  namespace: default
