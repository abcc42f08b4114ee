# Merge into Argo CD's settings: kubectl -n argocd patch configmap argocd-cm --patch-file argocd.yaml
data:
  resource.customizations.health.monitoring.googleapis.com_OperatorConfig: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for promstage"}
    end
    local health = {status = "Progressing", message = status.lastMessage}
    if status.stage == "paused" then
      health.status = "Suspended"
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" and condition.status == "True" then
        health.status = "Healthy"
      elseif condition.type == "Stalled" then
        health.status = "Degraded"
      end
    end
    -- A component also fails while it rolls out, and Degraded would then fail the sync.
    for _, condition in ipairs(status.conditions or {}) do
      if health.status == "Healthy" and condition.type == "Healthy" and condition.status == "False" then
        health = {status = "Progressing", message = condition.message}
      end
    end
    return health
  resource.customizations.health.monitoring.googleapis.com_PodMonitoring: &monitor |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "ConfigurationCreateSuccess" then
          return {status = condition.status == "True" and "Healthy" or "Degraded", message = condition.message}
        end
      end
    end
    return {status = "Progressing", message = "Waiting for promstage"}
  resource.customizations.health.monitoring.googleapis.com_ClusterPodMonitoring: *monitor
  resource.customizations.health.monitoring.googleapis.com_ClusterNodeMonitoring: *monitor
