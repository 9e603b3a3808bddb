apiVersion: 1
providers:
  - name: bndrift
    type: file
    options:
      path: /var/lib/grafana/dashboards
