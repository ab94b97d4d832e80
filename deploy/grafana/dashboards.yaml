apiVersion: 1
providers:
  - name: groundwatch
    folder: Groundwatch
    type: file
    options:
      path: /etc/groundwatch/dashboards
