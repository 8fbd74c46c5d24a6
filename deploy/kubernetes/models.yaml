apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: diamond-pricer-models
spec:
  # Every replica watches this folder, so it needs a storage class that many nodes can mount.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 2Gi
