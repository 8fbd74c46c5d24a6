apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: diamond-pricer
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: diamond-pricer }
  minReplicas: 3
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: diamond-pricer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: diamond-pricer }
