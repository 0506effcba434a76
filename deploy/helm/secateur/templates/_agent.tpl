{{/* An agent's container, from the root context and its further flags, as (list $ $flags). */}}
{{- define "secateur.agent" -}}
{{- $root := first . -}}
{{- $agent := $root.Values.agent -}}
{{- if not (or $agent.join $root.Values.server.enabled) -}}
{{- fail "agents need a server: set agent.join to its HOST:PORT, or server.enabled" -}}
{{- end -}}
name: secateur
{{ include "secateur.container" $root }}
args:
  - agent
  - --log-format={{ $root.Values.logFormat }}
  - --join={{ $agent.join | default (print (include "secateur.name" (list $root "server")) ":7430") }}
  {{- range $key, $value := $agent.labels }}
  - {{ printf "--label=%s=%v" $key $value | quote }}
  {{- end }}
  {{- range $name, $url := $agent.upstreams }}
  - {{ printf "--upstream=%s=%s" $name $url | quote }}
  {{- end }}
  {{- if $agent.config }}
  - --config=/etc/secateur/agent/config.yaml
  {{- end }}
  {{- range concat (last .) $agent.args }}
  - {{ quote . }}
  {{- end }}
env:
  - name: SECATEUR_JOIN_TOKEN
    valueFrom:
      secretKeyRef: { name: {{ quote $agent.tokenSecret }}, key: token }
  {{- with $agent.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
resources: {{ toJson $agent.resources }}
{{- end }}
