{{- define "rollcage.selector" -}}
app.kubernetes.io/name: rollcage
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of an object. Takes the root context, a suffix for its name, and its namespace or "". */}}
{{- define "rollcage.metadata" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ print $root.Release.Name (index . 1) | quote }}
  {{- with index . 2 }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "rollcage.selector" $root | nindent 4 }}
{{- end }}

{{/* A role and its binding to the host. Takes the same, and the name of the template that holds its rules. */}}
{{- define "rollcage.grant" -}}
{{- $root := index . 0 -}}
{{- $kind := ternary "ClusterRole" "Role" (empty (index . 2)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "rollcage.metadata" . }}
rules:
  {{- include (index . 3) $root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "rollcage.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ print $root.Release.Name (index . 1) | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ $root.Release.Name | quote }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
