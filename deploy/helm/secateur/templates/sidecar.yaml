{{- if .Values.sidecar.enabled }}
{{- $it := list $ "sidecar" }}
{{- $work := .Values.sidecar.container }}
{{- $_ := required "set sidecar.container.image to the image that does the work" $work.image }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "secateur.metadata" $it | nindent 2 }}
spec:
  template:
    metadata:
      labels:
        {{- include "secateur.labels" $it | nindent 8 }}
    spec:
      {{- include "secateur.pod" $it | nindent 6 }}
      restartPolicy: Never
      initContainers:
        - {{- include "secateur.agent" (list $ list) | nindent 10 }}
          restartPolicy: Always
          # The kubelet cannot reach the pod's loopback, so the probe runs inside.
          startupProbe:
            exec: { command: [secateur, status] }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          volumeMounts:
            - { name: secateur-data, mountPath: /var/lib/secateur }
            - { name: secateur-tmp, mountPath: /tmp }
            {{- if .Values.agent.config }}
            - { name: secateur-config, mountPath: /etc/secateur/agent, readOnly: true }
            {{- end }}
      containers:
        - {{- merge (omit $work "env") (dict "name" "work") | toYaml | nindent 10 }}
          env:
            - { name: ANTHROPIC_BASE_URL, value: "http://127.0.0.1:7420/anthropic" }
            - { name: OPENAI_BASE_URL, value: "http://127.0.0.1:7420/openai/v1" }
            - { name: GOOGLE_GEMINI_BASE_URL, value: "http://127.0.0.1:7420/gemini" }
            {{- with $work.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - { name: secateur-data, emptyDir: {} }
        - { name: secateur-tmp, emptyDir: {} }
        {{- if .Values.agent.config }}
        - { name: secateur-config, configMap: { name: {{ include "secateur.name" (list $ "agent") }} } }
        {{- end }}
{{- end }}
