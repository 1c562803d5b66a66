# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision01
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision02
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision03
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision04
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision05
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision06
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision07
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision08
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision09
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Node
metadata:
  name: vision10
  labels:
    volcano.sh/nodegroup-name: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
