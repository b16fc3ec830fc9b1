# An Agones fleet in which each server plays one match. docs/operations.md has the steps.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tickback
data:
  server.toml: |
    [server]
    # Longer than a match, so that an eviction cuts none short.
    drain_s = 510
    # Longer than the scrape interval, so that the last match reaches the alerts.
    scrape_wait_s = 70

    [webhook]
    # The stand-in of results.yaml. Put your own backend here. A server tries to deliver until its pod ends.
    url = "http://tickback-results:7791/results"

    [room.arena]
    # Set both to what your matchmaker sends. The match then waits for everyone, and the last one left wins by forfeit.
    min_players = 2
    max_players = 2
    time_limit_s = 480
    score_limit = 30
    # The room closes after its match, which is what lets the server shut down.
    rematch = false
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: tickback
spec:
  replicas: 2
  scheduling: Packed
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: UDP
      # Agones' default keeps a node from being drained while this runs. It finishes its match within the grace period.
      eviction:
        safe: Always
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          # Agones refuses a count above this.
          capacity: 1000
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "7780"
        spec:
          # drain_s, and then time for goodbyes, files, the webhook and a scrape.
          terminationGracePeriodSeconds: 600
          containers:
            - name: tickback
              # Build the Dockerfile, push it, and name it here.
              image: registry.example/tickback:0.1.0
              env:
                - name: TICKBACK_CONFIG
                  value: /etc/tickback/server.toml
                # The sidecar shares this pod's ports, and has 8080, 9357 and 9358.
                - name: TICKBACK_ADMIN
                  value: 0.0.0.0:7780
                - name: TICKBACK_LOG_FORMAT
                  value: json
                # The pod has its GameServer's name, so a token for one server opens no other.
                - name: TICKBACK_SERVER_ID
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: TICKBACK_TOKEN_KEYS
                  valueFrom:
                    secretKeyRef:
                      name: tickback
                      key: token-keys
                - name: TICKBACK_WEBHOOK_SECRET
                  valueFrom:
                    secretKeyRef:
                      name: tickback
                      key: webhook-secret
              # No CPU limit: throttling would make ticks late.
              resources:
                requests:
                  cpu: 250m
                  memory: 64Mi
                limits:
                  memory: 512Mi
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: config
                  mountPath: /etc/tickback
                  readOnly: true
                # The image keeps its state here, so a container that crashes loses no ban, spent token or result.
                - name: data
                  mountPath: /data
          volumes:
            - name: data
              emptyDir: {}
            - name: config
              configMap:
                name: tickback
