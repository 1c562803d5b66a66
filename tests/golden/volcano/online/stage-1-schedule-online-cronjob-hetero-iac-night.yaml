# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hetero-iac-night
  namespace: default
  labels:
    app.kubernetes.io/managed-by: hetero-iac
spec:
  schedule: 0 20 * * *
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
          - name: inference
            image: registry.k8s.io/kubectl:v1.34.3
            command:
            - kubectl
            - patch
            - queues.scheduling.volcano.sh
            - inference
            - --type=merge
            - --patch
            - '{"metadata": {"annotations": {"hetero-iac/window": "night"}}, "spec": {"deserved": {"cpu": "128", "memory": "1048376Mi", "nvidia.com/gpu": "8"}}}'
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
          containers:
          - name: training
            image: registry.k8s.io/kubectl:v1.34.3
            command:
            - kubectl
            - patch
            - queues.scheduling.volcano.sh
            - training
            - --type=merge
            - --patch
            - '{"metadata": {"annotations": {"hetero-iac/window": "night"}}, "spec": {"deserved": {"cpu": "512", "memory": "4193504Mi", "nvidia.com/gpu": "32"}}}'
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
