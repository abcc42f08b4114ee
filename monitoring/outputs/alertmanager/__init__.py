"""The output `alertmanager`: the config of the chart's Alertmanager."""
