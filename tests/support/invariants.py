"""What must hold of every status that the OperatorConfig ever has."""

STAGES = ["credentials secret", "daemonset check", "config render", "compression", "apply", "status patch"]
# Any other condition is a component's or a further output's, and counts towards Healthy.
_NOT_COMPONENTS = {"Ready", "Reconciling", "Stalled", "Healthy", "KubeletsScraped"}
_DURING_A_ROLLOUT = {"CollectorsNotReady", "ConfigNotLoaded", "ConfigNotDelivered", "NoReport"}


def condition(status, type):
    return next((each for each in status.get("conditions", []) if each["type"] == type), None)


def check_status(obj):
    status = obj["status"]
    if status == {"observedGeneration": -1}:
        return
    assert 1 <= status["observedGeneration"] <= obj["metadata"]["generation"]
    assert [stage["name"] for stage in status["stages"]] == STAGES
    assert 0 < len(status["lastMessage"]) <= 1024
    assert status["lastMessage"].isprintable()
    assert ("attempts" in status) == ("nextRetryTime" in status) == (status["stageStatus"] == "failed")
    _check_stages(status)
    _check_conditions(status)
    _check_healthy(status)


def _check_stages(status):
    results = [stage["result"] for stage in status["stages"]]
    at = {"complete": len(STAGES), "paused": 0}.get(status["stage"])
    if at is None:
        at = STAGES.index(status["stage"])
        assert results.pop(at) == status["stageStatus"] != "success"
    else:
        assert status["stageStatus"] == "success"
    assert set(results[:at]) <= {"success", "warning"}
    assert set(results[at:]) <= {"pending"}


def _check_conditions(status):
    ready, reconciling, stalled = (condition(status, type) for type in ("Ready", "Reconciling", "Stalled"))
    for each in status["conditions"]:
        assert each["observedGeneration"] == status["observedGeneration"]
        assert each["reason"].isalpha()
        assert each["message"]
        assert each["lastTransitionTime"]
    assert len({each["type"] for each in status["conditions"]}) == len(status["conditions"])
    assert not (reconciling and stalled)
    assert all(each["status"] == "True" for each in (reconciling, stalled) if each)
    if status["stage"] in ("status patch", "complete"):
        assert (ready["status"], reconciling, stalled) == ("True", None, None)
        assert status["config"]["hash"]
    elif status["stage"] == "paused":
        assert (ready["status"], reconciling, stalled) == ("Unknown", None, None)
    elif status["stageStatus"] == "failed":
        assert ready["status"] == "False"
        assert reconciling or stalled
    else:
        assert (ready["status"], stalled) == ("Unknown", None)
        assert reconciling


def _check_healthy(status):
    healthy = condition(status, "Healthy")
    components = [each for each in status["conditions"] if each["type"] not in _NOT_COMPONENTS]
    # Collectors with no sidecar can never report on the exports, which then do not count.
    exports = condition(status, "ExportsHealthy") or {}
    is_unchecked = exports.get("reason") == "NotReported" and "ExportsHealthy is" not in healthy["message"]
    faults = [each for each in components if each["status"] != "True" and not (each is exports and is_unchecked)]
    # A rollout makes CollectorsReady False, with one of these reasons, and leaves Healthy as it would be otherwise.
    collectors = condition(status, "CollectorsReady") or {}
    if collectors.get("reason") in _DURING_A_ROLLOUT and "CollectorsReady is False: " not in healthy["message"]:
        faults.remove(collectors)
        assert healthy["status"] != "True" or healthy["reason"] == "RollingOut"
    assert (healthy["status"] == "False") == any(each["status"] == "False" for each in faults)
    assert all(f"{each['type']} is {each['status']}" in healthy["message"] for each in faults)
    if healthy["status"] == "True":
        assert not faults
        assert condition(status, "CollectorsReady")
        assert is_unchecked == ("cannot check ExportsHealthy" in healthy["message"])
