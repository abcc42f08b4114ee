"""All the objects that one output is written to."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from cluster.inputs import Inputs
from cluster.outputs.config_maps import ConfigMaps
from cluster.outputs.copied_keys import CopiedKeys
from cluster.outputs.generated_secrets import GeneratedSecrets
from cluster.outputs.ownership import Owner
from cluster.outputs.refusals import Refusals
from kube.client import Client
from kube.managed_object import ManagedObject
from kube.managed_set import ManagedSet
from kube.resources import SECRETS, Json
from kube.watch import Watch
from monitoring.outputs.registry import OUTPUTS
from monitoring.settings.options import Options


@dataclass(frozen=True)
class OutputObjects:
    config_maps: ConfigMaps
    copied_keys: CopiedKeys
    generated_secrets: GeneratedSecrets
    refusals: Refusals = field(default_factory=Refusals)

    @property
    def written(self) -> list[ManagedObject | ManagedSet]:
        return [*self.config_maps.objects.values(), self.config_maps.parts.objects, self.copied_keys.secret]

    @property
    def watches(self) -> list[Watch[Json]]:
        return [each.watch for each in self.written]

    @property
    def has_changed(self) -> bool:
        return self.config_maps.has_changed or self.copied_keys.has_changed

    def list_again(self) -> None:
        """Call this on becoming the leader, since another replica may have written them."""
        for watch in self.watches:
            watch.restart()
        self.config_maps.has_changed = False
        self.config_maps.parts.forget()
        self.copied_keys.forget()
        self.generated_secrets.list_again()


def watch_outputs(
    client: Client, options: Options, version: str, inputs: Inputs, tasks: asyncio.TaskGroup
) -> dict[str, OutputObjects]:
    """The objects of each output, by its name. Outputs that name the same Secret share it."""
    namespace, secrets, objects = options.operator_namespace, dict[str, CopiedKeys](), {}
    for name, output in OUTPUTS.items():
        names, owner, start_pass = (
            output.objects,
            Owner(output.objects.app, version),
            partial(inputs.start_passes, [name]),
        )
        if names.secret not in secrets:
            sharing = [each.name for each in OUTPUTS.values() if each.objects.secret == names.secret]
            start_passes = partial(inputs.start_passes, sharing)
            secret = ManagedObject(client, SECRETS, namespace, names.secret, start_passes)
            secrets[names.secret] = CopiedKeys(
                secret, owner, sharing, start_passes, creates_empty=not names.needs_chart
            )
        generated = GeneratedSecrets(client, namespace, version, tasks, start_pass)
        config_maps = ConfigMaps(client, options, names, owner, start_pass)
        objects[name] = OutputObjects(config_maps, secrets[names.secret], generated)
    for watch in {watch for each in objects.values() for watch in each.watches}:
        tasks.create_task(watch.run())
    return objects
