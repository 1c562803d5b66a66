# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: codec01
  labels:
    volcano.sh/nodegroup-name: codec
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: codec02
  labels:
    volcano.sh/nodegroup-name: codec
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
