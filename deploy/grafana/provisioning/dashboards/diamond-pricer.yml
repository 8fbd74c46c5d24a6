apiVersion: 1
providers:
  - name: diamond-pricer
    type: file
    options:
      path: $DASHBOARDS_FOLDER
