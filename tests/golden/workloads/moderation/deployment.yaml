# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: moderation
  namespace: default
  labels:
    app.kubernetes.io/managed-by: hetero-iac
spec:
  replicas: 4
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: moderation
  template:
    metadata:
      annotations:
        scheduling.volcano.sh/queue-name: gpu-queue
      labels:
        app.kubernetes.io/name: moderation
    spec:
      schedulerName: volcano
      containers:
      - name: main
        image: nvcr.io/nvidia/tritonserver:25.06-py3
        resources:
          limits:
            cpu: '8'
            memory: 32Gi
            nvidia.com/gpu: '1'
        args:
        - tritonserver
        - --model-repository=/models
        ports:
        - name: http
          containerPort: 8000
        - name: grpc
          containerPort: 8001
        - name: metrics
          containerPort: 8002
        readinessProbe:
          httpGet:
            path: /v2/health/ready
            port: http
        volumeMounts:
        - name: shm
          mountPath: /dev/shm
        - name: models
          mountPath: /models
          readOnly: true
      volumes:
      - name: shm
        emptyDir:
          medium: Memory
      - name: models
        persistentVolumeClaim:
          claimName: moderation-models
---
# Written by hetero-iac from its spec. Changes made here are lost.
apiVersion: v1
kind: Service
metadata:
  name: moderation
  namespace: default
  labels:
    app.kubernetes.io/managed-by: hetero-iac
spec:
  selector:
    app.kubernetes.io/name: moderation
  ports:
  - name: http
    port: 8000
  - name: grpc
    port: 8001
  - name: metrics
    port: 8002
