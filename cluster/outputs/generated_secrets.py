"""Writes the Secrets that an output makes from other Secrets. Nothing is watched before the first write."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Collection, Mapping, Sequence
from secrets import token_hex

from cluster.outputs.ownership import Owner, encoded
from cluster.referenced import ReferencedObjects
from kube.client import Client
from kube.managed_object import ManagedObject
from kube.resources import SECRETS, Json
from monitoring.common.problems import Invalid, Problem
from monitoring.credentials.gather import Secrets
from monitoring.outputs.base import GeneratedSecret
from monitoring.outputs.candidates import CheckedContent, Content

SOURCE_ANNOTATION = "promstage/source"


class GeneratedSecrets:
    """`checked` has the content of each Secret that the pods check, and `problems` why a source is unusable."""

    def __init__(
        self, client: Client, namespace: str, version: str, tasks: asyncio.TaskGroup, on_change: Callable[[], None]
    ) -> None:
        self.checked: dict[str, CheckedContent] = {}
        self.problems: list[Problem] = []
        self._client, self._namespace, self._version = client, namespace, version
        self._tasks, self._on_change = tasks, on_change
        self._sources = ReferencedObjects(client, tasks, on_change)
        self._objects: dict[str, ManagedObject] = {}

    @property
    def candidate_versions(self) -> list[str]:
        return [each.candidate.version for each in self.checked.values()]

    def list_again(self) -> None:
        self.checked, self.problems = {}, []
        self._sources.list_again()
        for target in self._objects.values():
            target.watch.restart()

    async def write(self, wanted: Sequence[GeneratedSecret], accepted: Collection[str]) -> list[Problem]:
        """Publishes each candidate whose version is among `accepted`. Returns the warnings."""
        sources, problems = await self._sources.secrets(frozenset(each.source for each in wanted)), []
        for secret in wanted:
            try:
                await self._write(secret, sources, accepted)
            except Invalid as invalid:
                cause = f"{invalid.problem.cause}; until then Secret {self._namespace}/{secret.name} stays as it is"
                problems.append(Problem(invalid.problem.path, cause))
        self.problems = problems
        return list(problems)

    async def _write(self, secret: GeneratedSecret, sources: Secrets, accepted: Collection[str]) -> None:
        content, target = secret.content(sources), self._object(secret.name)

        def with_content(stored: Json | None) -> Json | None:
            is_foreign = (
                stored and stored.get("data") and SOURCE_ANNOTATION not in stored["metadata"].get("annotations", {})
            )
            if is_foreign and content is None:
                return stored  # The default must not replace what somebody else has written.
            data, owner = content or secret.default, Owner(secret.name, self._version)
            if secret.is_checked:
                data = self._with_candidate(secret.name, stored, data, accepted).as_keys()
            return owner.with_content(target, stored, {"data": encoded(data)}, {SOURCE_ANNOTATION: str(secret.source)})

        await target.update(with_content)

    def _with_candidate(
        self, name: str, stored: Json | None, data: Mapping[str, bytes], accepted: Collection[str]
    ) -> CheckedContent:
        """The last write of this leader comes before what is stored, so that it repairs an edit or a deletion."""
        keys = {key: b64decode(value or "") for key, value in ((stored or {}).get("data") or {}).items()}
        candidate, published = self.checked.get(name) or CheckedContent.of(keys)
        if candidate.version and candidate.version in accepted:
            published = candidate
        if not candidate.version or candidate.data != data:
            candidate = Content(token_hex(8), data)
        self.checked[name] = CheckedContent(candidate, published)
        return self.checked[name]

    def _object(self, name: str) -> ManagedObject:
        if name not in self._objects:
            self._objects[name] = ManagedObject(self._client, SECRETS, self._namespace, name, self._on_change)
            self._tasks.create_task(self._objects[name].watch.run())
        return self._objects[name]
