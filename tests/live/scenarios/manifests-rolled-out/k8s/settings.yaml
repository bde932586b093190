apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: quick}
---
apiVersion: v1
kind: Secret
metadata: {name: db-login}
stringData: {password: c0rrect-horse}
