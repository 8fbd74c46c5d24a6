apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [models.yaml, deployment.yaml, service.yaml, scaling.yaml]
images:
  # Build the image, push it, and put its name here.
  - name: diamond-pricer
    newName: registry.example/diamond-pricer
    newTag: 0.2.0
