"""The identity labels name the Kubernetes cluster. A series' own label of such a name is stored under another."""

IDENTITY = ("project_id", "location", "cluster")


def exported(label: str) -> str:
    """The name that Prometheus gives a sample's label which collides with a target's."""
    return f"exported_{label}"
