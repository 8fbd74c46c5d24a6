apiVersion: v1
kind: Service
metadata:
  name: diamond-pricer
spec:
  selector: { app: diamond-pricer }
  ports:
    - { name: http, port: 80, targetPort: http }
