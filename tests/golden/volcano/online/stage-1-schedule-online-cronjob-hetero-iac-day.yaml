# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hetero-iac-day
  namespace: default
  labels:
    app.kubernetes.io/managed-by: hetero-iac
spec:
  schedule: 0 8 * * *
  timeZone: Asia/Shanghai
  concurrencyPolicy: Replace
  startingDeadlineSeconds: 43170
  jobTemplate:
    spec:
      activeDeadlineSeconds: 43200
      template:
        spec:
          serviceAccountName: hetero-iac-schedule
          restartPolicy: OnFailure
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile:
              type: RuntimeDefault
          initContainers:
          - name: training
            image: registry.k8s.io/kubectl:v1.34.3
            command:
            - kubectl
            - patch
            - queues.scheduling.volcano.sh
            - training
            - --type=merge
            - --patch
            - '{"metadata": {"annotations": {"hetero-iac/window": "day"}}, "spec": {"deserved": {"cpu": "192", "memory": "1572564Mi", "nvidia.com/gpu": "12"}}}'
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
          containers:
          - name: inference
            image: registry.k8s.io/kubectl:v1.34.3
            command:
            - kubectl
            - patch
            - queues.scheduling.volcano.sh
            - inference
            - --type=merge
            - --patch
            - '{"metadata": {"annotations": {"hetero-iac/window": "day"}}, "spec": {"deserved": {"cpu": "448", "memory": "3669316Mi", "nvidia.com/gpu": "28"}}}'
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
