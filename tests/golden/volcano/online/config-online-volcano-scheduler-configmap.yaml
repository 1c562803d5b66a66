# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: ConfigMap
metadata:
  name: volcano-scheduler-configmap
  namespace: volcano-system
  labels:
    app.kubernetes.io/managed-by: hetero-iac
data:
  volcano-scheduler.conf: "# Written by hetero-iac from its spec. Changes made here are lost.\nactions: enqueue, allocate, backfill, reclaim\ntiers:\n- plugins:\n  - name: priority\n  - name: gang\n    enablePreemptable: false\n    enableReclaimable: false\n- plugins:\n  - name: conformance\n  - name: drf\n    enablePreemptable: false\n  - name: predicates\n  - name: capacity\n    enableHierarchy: true\n  - name: nodegroup\n    arguments:\n      strict: false\n  - name: nodeorder\n  - name: binpack\n"
