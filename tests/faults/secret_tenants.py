"""Tenants with many Secrets, and one that does its worst with its own."""

from contextlib import suppress

from promstage.sandbox.client import RequestError
from tests.support.objects import bearer, pod_monitoring, resource, secret

RBAC = "rbac.authorization.k8s.io"
EACH_MONITOR, EACH_NAMESPACE = 10, 200


def naming(name, namespace, keys, **endpoint):
    """A monitor with an endpoint for each pair of a Secret's name and a key."""
    monitor = pod_monitoring(name, namespace)
    monitor["spec"]["endpoints"] = [
        {"port": f"p{index}", "interval": "30s", "authorization": bearer(*key), **endpoint}
        for index, key in enumerate(keys)
    ]
    return monitor


def large(namespace, count, size=2**16):
    return secret("token", namespace, **{f"k{number}": "x" * size for number in range(count)})


def put(world, obj):
    """Replaces the whole content, where a patch would keep the keys that a Secret had."""
    if not (stored := world.get(obj)):
        world.create(obj)
    elif obj["kind"] == "Secret":
        world.patch(obj, data=dict.fromkeys(stored.get("data", {})), stringData=obj["stringData"])
    else:
        world.replace_spec(obj)


class ManySecrets:
    """`count` Secrets, each named by one endpoint, and as many to a namespace as its quota allows."""

    def __init__(self, world, count):
        self._world, self.count = world, count

    def secret(self, number, value="first"):
        return secret(f"token-{number}", self._namespace(number), token=value)

    def create(self):
        self._world.create(*map(self.secret, range(self.count)))
        self._world.create(*map(self._monitor, range(0, self.count, EACH_MONITOR)))
        return self

    def grant_one_by_one(self, user):
        """The user may also do all that the operator needs, apart from reading other Secrets."""

        def grant(kind, namespace, *rules):
            subject = {"roleRef": {"apiGroup": RBAC, "kind": kind, "name": user}}
            subject["subjects"] = [{"kind": "User", "name": user}]
            role = resource(f"{RBAC}/v1", kind, namespace, user, rules=[{"apiGroups": ["*"], **each} for each in rules])
            self._world.create(role, resource(f"{RBAC}/v1", f"{kind}Binding", namespace, user, **subject))

        grant("Role", "gmp-system", {"resources": ["*"], "verbs": ["*"]})
        ours = {"apiGroups": ["monitoring.googleapis.com"], "resources": ["*"], "verbs": ["*"]}
        grant("ClusterRole", "", ours, {"resources": ["events"], "verbs": ["*"]})
        for first in range(0, self.count, EACH_NAMESPACE):
            names = [f"token-{number}" for number in range(first, first + EACH_NAMESPACE)]
            rule = {"resources": ["secrets"], "resourceNames": names, "verbs": ["list", "watch"]}
            grant("Role", self._namespace(first), rule)

    def rotate(self, numbers, value):
        for number in numbers:
            self._world.patch(self.secret(number), stringData={"token": value})

    def are_copied(self, numbers, value):
        copied = self._world.copied()
        return all(copied.get(f"secret_{self._namespace(n)}_token-{n}_token") == value for n in numbers)

    def _monitor(self, first):
        keys = [(f"token-{number}",) for number in range(first, min(first + EACH_MONITOR, self.count))]
        return naming(f"app-{first}", self._namespace(first), keys)

    def _namespace(self, number):
        return f"many-{number // EACH_NAMESPACE}"


class HostileTenant:
    """Its keys have long names and large values. It swaps them, grows them, and asks for more than 1 MiB."""

    NAMESPACE, SECRETS, KEYS = "hostile", ("a", "b", "c"), [f"{number}".ljust(220, "k") for number in range(20)]

    def __init__(self, world, random):
        self._world, self._random = world, random
        world.namespace(self.NAMESPACE)

    def start(self):
        """Names 3 MiB of keys."""
        for name in self.SECRETS:
            self._put_secret(name, self.KEYS, 50_000)
            for half in (0, 1):
                self._put_monitor(name, half)

    def step(self):
        random = self._random
        name, half, action = random.choice(self.SECRETS), random.randrange(2), random.randrange(8)
        with suppress(RequestError):  # The object to delete may be absent.
            if action == 0:
                self._world.delete(random.choice([secret(name, self.NAMESPACE), self._monitor(name, half)]))
            elif action < 3:
                self._put_monitor(name, half)
            else:
                keys, size = random.choice(
                    [(self.KEYS[:10], 2**16), (self.KEYS[10:], 2**16), (self.KEYS, 50_000), (self.KEYS, 10)]
                )
                self._put_secret(name, keys, size)

    def calm_down(self):
        """Makes its keys small, so that all fit again."""
        for name in self.SECRETS:
            self._put_secret(name, self.KEYS, 10)

    def _put_secret(self, name, keys, size):
        value = self._random.choice("abcdef") * size
        put(self._world, secret(name, self.NAMESPACE, **dict.fromkeys(keys, value)))

    def _put_monitor(self, name, half):
        if not self._world.get(monitor := self._monitor(name, half)):
            self._world.create(monitor)

    def _monitor(self, name, half):
        return naming(f"{name}-{half}", self.NAMESPACE, [(name, key) for key in self.KEYS[half * 10 :][:10]])


class SecretChurn:
    """For the soak. After each `run` every key fits, so that a fresh render tells what the config must be."""

    def __init__(self, world, random, count=400):
        self._random, self._many = random, ManySecrets(world, count).create()
        self._hostile = HostileTenant(world, random)

    def run(self):
        self._many.rotate(self._random.sample(range(self._many.count), 5), str(self._random.random()))
        self._hostile.start()
        for _ in range(6):
            self._hostile.step()
        self._hostile.calm_down()
