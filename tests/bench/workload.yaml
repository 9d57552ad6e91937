# A service of ordinary size, scaled to zero.
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: original
  labels: {app: original, team: payments, app.kubernetes.io/part-of: shop}
spec:
  replicas: 0
  selector: {app: original}
  template:
    metadata:
      labels: {app: original, team: payments, app.kubernetes.io/part-of: shop, app.kubernetes.io/version: "1.VERSION"}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: app
          image: registry.example/shop/original:1.VERSION
          args: [serve, --config=/etc/app/config.yaml]
          ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
          env:
            - {name: SERVICE_NAME, value: original}
            - {name: LOG_LEVEL, value: info}
            - {name: DATABASE_HOST, value: postgres.shop.svc}
            - {name: DATABASE_POOL, value: "20"}
            - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {name: original, key: password}}}
            - {name: CACHE_URL, value: "redis://cache.shop.svc:6379/0"}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.monitoring.svc:4317"}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5}
          livenessProbe: {httpGet: {path: /live, port: http}, initialDelaySeconds: 20}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: config, mountPath: /etc/app}, {name: scratch, mountPath: /tmp}]
        - name: proxy
          image: registry.example/platform/proxy:2.4
          ports: [{name: https, containerPort: 8443}]
          resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}}
          volumeMounts: [{name: tls, mountPath: /etc/tls, readOnly: true}]
      volumes:
        - {name: config, configMap: {name: original}}
        - {name: tls, secret: {secretName: original-tls}}
        - {name: scratch, emptyDir: {}}
