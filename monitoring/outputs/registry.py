"""Every output, by its name."""

from monitoring.outputs.alertmanager.output import AlertmanagerOutput
from monitoring.outputs.base import Output
from monitoring.outputs.cluster.output import ClusterOutput
from monitoring.outputs.nodes.output import NodesOutput
from monitoring.outputs.rules.output import RulesOutput

OUTPUTS: dict[str, type[Output]] = {
    output.name: output for output in (NodesOutput, ClusterOutput, RulesOutput, AlertmanagerOutput)
}
