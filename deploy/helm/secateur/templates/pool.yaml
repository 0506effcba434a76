{{- if .Values.pool.enabled }}
{{- $it := list $ "pool" }}
{{- $pool := .Values.pool }}
{{- $flags := list "--pool" "--listen=0.0.0.0:7420" "--api-listen=0.0.0.0:7421" }}
{{- if $pool.tlsSecret }}
{{- $flags = concat $flags (list "--tls-cert=/etc/secateur/tls/tls.crt" "--tls-key=/etc/secateur/tls/tls.key") }}
{{- else if $pool.plaintext }}
{{- $flags = append $flags "--plaintext" }}
{{- else }}
{{- fail "requests to the pool carry API keys: set pool.tlsSecret, or pool.plaintext=true on a trusted network" }}
{{- end }}
# A StatefulSet, so that each agent keeps its identity, its pins and the figures that it has yet to send.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "secateur.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $pool.replicas }}
  serviceName: {{ include "secateur.name" $it }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "secateur.labels" $it | nindent 6 }}
  volumeClaimTemplates:
    {{- include "secateur.claim" $it | nindent 4 }}
  template:
    metadata:
      labels:
        {{- include "secateur.labels" $it | nindent 8 }}
    spec:
      {{- include "secateur.pod" $it | nindent 6 }}
      containers:
        - {{- include "secateur.agent" (list $ $flags) | nindent 10 }}
          ports:
            - { name: proxy, containerPort: 7420 }
            - { name: metrics, containerPort: 7421 }
          readinessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            failureThreshold: 6
          # It goes on accepting until the Service has stopped sending it callers.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/secateur }
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.agent.config }}
            - { name: secateur-config, mountPath: /etc/secateur/agent, readOnly: true }
            {{- end }}
            {{- if $pool.tlsSecret }}
            - { name: tls, mountPath: /etc/secateur/tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if .Values.agent.config }}
        - { name: secateur-config, configMap: { name: {{ include "secateur.name" (list $ "agent") }} } }
        {{- end }}
        {{- with $pool.tlsSecret }}
        - { name: tls, secret: { secretName: {{ quote . }}, defaultMode: 0440 } }
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "secateur.metadata" $it | nindent 2 }}
spec:
  # A conversation's pin is on the agent that it began with. A day is the most that Kubernetes allows.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: { timeoutSeconds: 86400 }
  selector:
    {{- include "secateur.labels" $it | nindent 4 }}
  ports:
    - { name: proxy, port: 7420 }
    - { name: metrics, port: 7421 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "secateur.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "secateur.labels" $it | nindent 6 }}
{{- end }}
