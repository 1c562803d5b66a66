# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hetero-iac-schedule
  namespace: default
  labels:
    app.kubernetes.io/managed-by: hetero-iac
