"""The sidecar of an evaluator's pod. Thanos Rule reads its rules from it, and queries and sends alerts through it."""
