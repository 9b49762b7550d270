apiVersion: v1
kind: Service
metadata:
  name: nearkin
spec:
  selector: {app.kubernetes.io/name: nearkin}
  ports:
    - {name: http, port: 80, targetPort: http}
