apiVersion: v2
name: promstage
description: Turns monitors, such as PodMonitorings and ServiceMonitors, into the config of a collector on every node
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [prometheus, opentelemetry, monitoring]
