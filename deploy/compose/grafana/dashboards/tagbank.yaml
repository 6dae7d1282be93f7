apiVersion: 1
providers:
  - name: tagbank
    folder: tagbank
    type: file
    options: {path: /etc/tagbank/dashboards}
