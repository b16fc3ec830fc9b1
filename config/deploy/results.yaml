# A stand-in for your backend. It runs examples/webhook.py, and appends each of the fleet's results to a file on a
# volume. docs/operations.md has the steps.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tickback-results
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: Service
metadata:
  name: tickback-results
spec:
  selector:
    app: tickback-results
  ports:
    - port: 7791
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickback-results
spec:
  replicas: 1
  # Only one pod at a time can have the volume.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: tickback-results
  template:
    metadata:
      labels:
        app: tickback-results
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
      containers:
        - name: webhook
          image: docker.io/library/python:3.13-slim
          command: [sh, -c, "exec python3 /app/webhook.py /secret/webhook-secret 0.0.0.0 >> /data/results.jsonl"]
          volumeMounts:
            - { name: app, mountPath: /app, readOnly: true }
            - { name: secret, mountPath: /secret, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: app
          configMap:
            name: tickback-results
        - name: secret
          secret:
            secretName: tickback
            items: [{ key: webhook-secret, path: webhook-secret }]
        - name: data
          persistentVolumeClaim:
            claimName: tickback-results
