apiVersion: apps/v1
kind: Deployment
metadata:
  name: nearkin
spec:
  # No `replicas`: the autoscaler owns that number.
  selector:
    matchLabels: {app.kubernetes.io/name: nearkin}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nearkin}
    spec:
      # A Service named nearkin would otherwise set NEARKIN_PORT to tcp://...
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: nearkin}
      containers:
        - name: nearkin
          image: nearkin:2.0.0
          ports:
            - {name: http, containerPort: 8000}
          env:
            - name: NEARKIN_API_KEY
              valueFrom:
                secretKeyRef: {name: nearkin, key: api-key}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 1Gi}
          # Allows for compiling the kernels again on another kind of processor.
          startupProbe:
            httpGet: {path: /v2/health/live, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # nearkin stops listening at SIGTERM, so first let the Service stop sending to this pod.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        # In memory, because workers keep a spare copy of each model here.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 256Mi}
