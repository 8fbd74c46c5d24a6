apiVersion: apps/v1
kind: Deployment
metadata:
  name: diamond-pricer
spec:
  selector:
    matchLabels: { app: diamond-pricer }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: diamond-pricer }
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service sets DIAMOND_PRICER_PORT to an address, which serve would read as its port.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: diamond-pricer }
      containers:
        - name: pricer
          image: diamond-pricer
          ports:
            - { name: http, containerPort: 8000 }
          env:
            # Time for the cluster to stop sending new connections.
            - { name: DIAMOND_PRICER_DRAIN_SECONDS, value: "8" }
            - name: DIAMOND_PRICER_API_KEYS
              valueFrom:
                secretKeyRef: { name: diamond-pricer, key: api-keys }
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            initialDelaySeconds: 10
            periodSeconds: 10
            timeoutSeconds: 3
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            # This covers one worker and its largest file under the default limits.
            limits: { memory: 2Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: models, mountPath: /models, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: models
          persistentVolumeClaim: { claimName: diamond-pricer-models }
        - name: tmp
          emptyDir: { sizeLimit: 6Gi }
