{{- if .Values.server.enabled }}
{{- $it := list $ "server" }}
{{- $server := .Values.server }}
{{- $postgres := $server.postgres.secret }}
{{- if and (gt (int $server.replicas) 1) (not $postgres) }}
{{- fail "replicas share a PostgreSQL database: set server.postgres.secret, or server.replicas=1" }}
{{- end }}
apiVersion: apps/v1
kind: {{ if $postgres }}Deployment{{ else }}StatefulSet{{ end }}
metadata:
  {{- include "secateur.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $server.replicas }}
  selector:
    matchLabels:
      {{- include "secateur.labels" $it | nindent 6 }}
  {{- if not $postgres }}
  serviceName: {{ include "secateur.name" $it }}
  volumeClaimTemplates:
    {{- include "secateur.claim" $it | nindent 4 }}
  {{- end }}
  template:
    metadata:
      labels:
        {{- include "secateur.labels" $it | nindent 8 }}
    spec:
      {{- include "secateur.pod" $it | nindent 6 }}
      containers:
        - name: secateur
          {{- include "secateur.container" $ | nindent 10 }}
          args:
            - server
            - --log-format={{ .Values.logFormat }}
            - --listen=0.0.0.0:7430
            - --http-listen=0.0.0.0:7431
            {{- range append $server.publicNames (printf "%s.%s.svc" (include "secateur.name" $it) .Release.Namespace) }}
            - {{ print "--public-name=" . | quote }}
            {{- end }}
            {{- if $server.tlsSecret }}
            - --tls-cert=/etc/secateur/tls/tls.crt
            - --tls-key=/etc/secateur/tls/tls.key
            {{- end }}
            {{- range $server.args }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- if $postgres }}
            - name: SECATEUR_DATABASE
              valueFrom:
                secretKeyRef: { name: {{ quote $postgres }}, key: url }
            {{- end }}
            {{- with $server.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: grpc, containerPort: 7430 }
            - { name: https, containerPort: 7431 }
          # No liveness probe: an upgrade may take long to copy and migrate the database.
          readinessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 5
          resources: {{ toJson $server.resources }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/secateur }
            - { name: tmp, mountPath: /tmp }
            {{- if $postgres }}
            - { name: pki, mountPath: /var/lib/secateur/pki, readOnly: true }
            {{- end }}
            {{- if $server.tlsSecret }}
            - { name: tls, mountPath: /etc/secateur/tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if $postgres }}
        - { name: data, emptyDir: {} }
        - name: pki
          secret:
            secretName: {{ required "replicas share the fleet's authority: set server.postgres.pkiSecret" $server.postgres.pkiSecret | quote }}
            defaultMode: 0440
        {{- end }}
        {{- with $server.tlsSecret }}
        - { name: tls, secret: { secretName: {{ quote . }}, defaultMode: 0440 } }
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "secateur.metadata" $it | nindent 2 }}
  annotations: {{ toJson $server.service.annotations }}
spec:
  type: {{ $server.service.type }}
  selector:
    {{- include "secateur.labels" $it | nindent 4 }}
  ports:
    - { name: grpc, port: 7430, appProtocol: tcp }
    - { name: https, port: 7431 }
{{- end }}
