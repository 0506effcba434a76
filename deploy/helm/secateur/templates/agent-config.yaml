{{- with .Values.agent.config }}
# Agents notice a change to it, and need no restart.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "secateur.metadata" (list $ "agent") | nindent 2 }}
data:
  config.yaml: {{ toYaml . | quote }}
{{- end }}
