"""Writes the Secrets that an output makes from other Secrets. Nothing is watched before the first write."""

import asyncio
from collections.abc import Callable, Sequence

from cluster.outputs.ownership import Owner, encoded
from cluster.referenced import ReferencedObjects
from kube.client import Client
from kube.managed_object import ManagedObject
from kube.resources import SECRETS, Json
from monitoring.common.problems import Invalid, Problem
from monitoring.credentials.gather import Secrets
from monitoring.outputs.base import GeneratedSecret

SOURCE_ANNOTATION = "promstage/source"


class GeneratedSecrets:
    def __init__(
        self, client: Client, namespace: str, version: str, tasks: asyncio.TaskGroup, on_change: Callable[[], None]
    ) -> None:
        self._client, self._namespace, self._version = client, namespace, version
        self._tasks, self._on_change = tasks, on_change
        self._sources = ReferencedObjects(client, tasks, on_change)
        self._objects: dict[str, ManagedObject] = {}

    def list_again(self) -> None:
        self._sources.list_again()
        for target in self._objects.values():
            target.watch.restart()

    async def write(self, wanted: Sequence[GeneratedSecret]) -> list[Problem]:
        """Returns the warnings."""
        sources, warnings = await self._sources.secrets(frozenset(each.source for each in wanted)), []
        for secret in wanted:
            try:
                await self._write(secret, sources)
            except Invalid as invalid:
                cause = f"{invalid.problem.cause}; until then Secret {self._namespace}/{secret.name} stays as it is"
                warnings.append(Problem(invalid.problem.path, cause))
        return warnings

    async def _write(self, secret: GeneratedSecret, sources: Secrets) -> None:
        content, target = secret.content(sources), self._object(secret.name)

        def with_content(stored: Json | None) -> Json | None:
            if stored and content is None and SOURCE_ANNOTATION not in stored["metadata"].get("annotations", {}):
                return stored  # The default must not replace what somebody else has written.
            data, owner = {"data": encoded(content or secret.default)}, Owner(secret.name, self._version)
            return owner.with_content(target, stored, data, {SOURCE_ANNOTATION: str(secret.source)})

        await target.update(with_content)

    def _object(self, name: str) -> ManagedObject:
        if name not in self._objects:
            self._objects[name] = ManagedObject(self._client, SECRETS, self._namespace, name, self._on_change)
            self._tasks.create_task(self._objects[name].watch.run())
        return self._objects[name]
