"""`promstage crds`."""

import json
import sys
from typing import Annotated

import typer

_PROMETHEUS_OPERATOR_HELP = (
    "Print permissive CRDs of prometheus-operator's kinds instead, for a cluster that has none. "
    "Install them with `kubectl create -f -`, which never replaces an existing CRD."
)


def crds(
    prometheus_operator: Annotated[bool, typer.Option("--prometheus-operator", help=_PROMETHEUS_OPERATOR_HELP)] = False,
) -> None:
    """Print the CustomResourceDefinitions, for `kubectl apply --server-side -f -`."""
    import yaml

    from monitoring.kinds.crds import definitions, permissive_definitions

    chosen = permissive_definitions() if prometheus_operator else definitions()
    copied = json.loads(json.dumps(chosen))  # YAML would write an alias for each value that schemas share.
    yaml.dump_all(copied, sys.stdout, yaml.CSafeDumper, sort_keys=False, width=120, explicit_start=True)
