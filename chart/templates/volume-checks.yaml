{{- /* A claim that no class provides stays pending, and `helm --wait` would only time out. */}}
{{- $classless := list }}
{{- range list "store" "alertmanager" }}
{{- $values := get $.Values . }}
{{- if and $values.enabled ($values.persistence).enabled (not ($values.persistence).storageClass) }}
{{- $classless = append $classless . }}
{{- end }}
{{- end }}
{{- if and $classless (include "promstage.hasCluster" .) }}
{{- $classes := list }}
{{- $isProvided := false }}
{{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
{{- $classes = append $classes .metadata.name }}
{{- $isProvided = or $isProvided (regexMatch "kubernetes.io/is-default-class\":\"true\"" (toJson .metadata.annotations)) }}
{{- end }}
{{- /* A volume that was made by hand, or a claim of an earlier install, needs no class. */}}
{{- if not $isProvided }}
{{- range (lookup "v1" "PersistentVolume" "" "").items }}
{{- $isFree := and (not .spec.storageClassName) (not .spec.claimRef) }}
{{- $isProvided = or $isProvided $isFree (eq ((.spec.claimRef).namespace | default "") $.Values.namespaces.operator) }}
{{- end }}
{{- end }}
{{- if not $isProvided }}
{{- $flags := list }}
{{- range $classless }}{{ $flags = append $flags (printf "--set %s.persistence.storageClass=NAME" .) }}{{ end }}
{{- $has := join ", " $classes | default "none" }}
{{- fail (printf "the cluster has no default StorageClass, so no volume would be made: add %s (it has: %s), or make one the default" (join " " $flags) $has) }}
{{- end }}
{{- end }}
