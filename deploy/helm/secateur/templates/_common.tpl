{{/* Each takes the root context and a component's name, as (list $ "server"). */}}
{{- define "secateur.name" -}}
{{- $release := (first .).Release.Name -}}
{{ contains "secateur" $release | ternary $release (print $release "-secateur") | trunc 44 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "secateur.labels" -}}
app.kubernetes.io/name: secateur
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "secateur.metadata" -}}
name: {{ include "secateur.name" . }}
labels:
  {{- include "secateur.labels" . | nindent 2 }}
{{- end }}

{{/* The fields of a pod, less its containers and volumes. */}}
{{- define "secateur.pod" -}}
{{- $values := (first .).Values -}}
{{- $own := dict "automountServiceAccountToken" false "enableServiceLinks" false
  "imagePullSecrets" $values.image.pullSecrets "terminationGracePeriodSeconds" 300
  "securityContext" (dict "fsGroup" 10001 "fsGroupChangePolicy" "OnRootMismatch") -}}
{{ mergeOverwrite $own (get $values (last .)).pod | toYaml }}
{{- end }}

{{- define "secateur.claim" -}}
{{- $storage := (get (first .).Values (last .)).storage -}}
- metadata:
    name: data
  spec:
    accessModes: [ReadWriteOnce]
    {{- with $storage.className }}
    storageClassName: {{ quote . }}
    {{- end }}
    resources:
      requests:
        storage: {{ $storage.size }}
{{- end }}

{{/* What every container of ours has. It takes the root context alone. */}}
{{- define "secateur.container" -}}
image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
  seccompProfile: { type: RuntimeDefault }
{{- end }}
