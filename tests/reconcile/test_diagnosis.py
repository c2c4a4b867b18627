"""Pods as a real kubelet reports them, and what is made of each."""

from datetime import UTC, datetime, timedelta

import pytest

from extensions.reconcile.diagnosis import troubles_of

NOW = datetime(2030, 1, 1, tzinfo=UTC)
PROBE = {"failureThreshold": 3, "periodSeconds": 10}
LOG = "Read its log with `kubectl logs -n shop web -c app`."


@pytest.fixture(autouse=True)
def still_clock(monkeypatch):
    class Still(datetime):
        @classmethod
        def now(cls, tz=None):
            return NOW

    monkeypatch.setattr("extensions.reconcile.diagnosis.datetime", Still)


def ago(seconds):
    return f"{NOW - timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


def running(seconds):
    return {"running": {"startedAt": ago(seconds)}}


def ended(code=1, reason="Error", after=1):
    times = {"startedAt": ago(after), "finishedAt": ago(0)}
    return {"terminated": {"exitCode": code, "reason": reason, "message": "password=planted", **times}}


def pod(state, last=None, restarts=0, *, ready=False, started=True, init=False, age=5, **container):
    status = {"name": "app", "state": state, "lastState": last, "restartCount": restarts}
    spec, statuses = ("initContainers", "initContainerStatuses") if init else ("containers", "containerStatuses")
    return {
        "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"restartPolicy": "Always", spec: [{"name": "app", "image": "localhost/app:1", **container}]},
        "status": {"startTime": ago(age), statuses: [status | {"ready": ready, "started": started}]},
    }


def said(found):
    return " ".join(str(trouble) for trouble in troubles_of(found) if not trouble.is_early)


def test_a_crash_loop_reads_the_same_in_each_of_its_states_and_quotes_no_output():
    states = (
        pod(waiting("CrashLoopBackOff", "back-off 10s restarting failed container"), ended(), 1),
        pod(ended(), ended(), 1),
        pod(running(1), ended(), 2),
        pod(running(1), ended(), 2, ready=True),
        pod(waiting("CrashLoopBackOff", "back-off 40s restarting failed container"), ended(), 3),
        pod(ended(), ended(), 2, init=True),
    )
    assert set(map(said, states)) == {f"container app is in CrashLoopBackOff (last exit: Error, code 1). {LOG}"}


def test_a_failed_pull_reads_the_same_while_the_kubelet_backs_off():
    backing_off = waiting("ImagePullBackOff", 'Back-off pulling image "localhost/app:1": ErrImagePull: not found')
    assert said(pod(waiting("ErrImagePull", "not found"))) == said(pod(backing_off))
    assert "ImagePullBackOff: not found (ErrImagePull of localhost/app:1). Correct the image" in said(pod(backing_off))


def test_what_is_merely_starting_or_has_recovered_is_no_trouble():
    for found in (
        pod(waiting("ContainerCreating"), age=60),
        pod(running(20), readinessProbe=PROBE),
        pod(running(80), readinessProbe=PROBE | {"initialDelaySeconds": 60}),
        pod(running(200), started=False, startupProbe=PROBE | {"failureThreshold": 30}, readinessProbe=PROBE),
        pod(running(600), init=True),
        pod(ended(0, "Completed"), ended(), 2, init=True),
        pod(ended()),
        pod(running(1), ended(), 1),
        pod(running(60), ended(), 5, ready=True),
        pod(running(1), ended(after=3600), 5),
        pod(running(1), ended(255, "Unknown"), 2),
    ):
        assert not said(found), found


@pytest.mark.parametrize(
    ("found", "cause", "step"),
    [
        (pod(running(60), readinessProbe=PROBE), "does not pass its readiness probe", "describe pod -n shop web"),
        (pod(running(0), ended(137, after=30), 1, startupProbe=PROBE), "its startup probe fails", "describe pod"),
        (pod(ended(143, after=30), ended(), 2, livenessProbe=PROBE), "its liveness probe fails", "describe pod"),
        (pod(ended(1, after=30), ended(), 2, livenessProbe=PROBE), "CrashLoopBackOff", LOG),
        (pod(ended(2, after=30), ended(), 2, livenessProbe=PROBE), "code 2", "not crash, its liveness probe fails"),
        (pod(ended(0, after=2), ended(), 2, livenessProbe=PROBE), "CrashLoopBackOff", LOG),
        (pod(ended(137, "OOMKilled", 30), ended(), 2, livenessProbe=PROBE), "OOMKilled", "Raise its memory limit"),
        (pod(waiting("RunContainerError"), ended(128, "StartError", 10**9)), "StartError", "Correct its command"),
        (pod(waiting("InvalidImageName", "not a name")), "InvalidImageName: not a name", "Correct the image's name"),
        (pod(waiting("CreateContainerConfigError", 'secret "a" not found')), '"a" not found', "Create what it lacks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_trouble_has_a_next_step_of_its_own(found, cause, step):
    [trouble] = troubles_of(found)
    assert cause in trouble.cause
    assert step in trouble.next_step


def test_a_pod_whose_containers_are_never_created_names_what_it_mounts():
    found = pod(waiting("ContainerCreating"), age=150)
    found["spec"]["volumes"] = [{"secret": {"secretName": "tls"}}, {"configMap": {"name": "extra", "optional": True}}]
    found["spec"]["volumes"] *= 2  # as a bundle's certificate is mounted
    assert "is in ContainerCreating, and needs the Secret tls, its images and a network. See what" in said(found)


def test_a_pod_is_given_a_moment_to_find_its_node():
    def unplaced(seconds):
        message = "0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes are available."
        condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
        return pod({}) | {"status": {"conditions": [condition | {"lastTransitionTime": ago(seconds)}]}}

    assert not said(unplaced(2))
    assert said(unplaced(20)).startswith("Unschedulable: 0/1 nodes are available: 1 Insufficient cpu. Add a node")


def test_a_gated_pod_is_not_sent_for_a_node():
    gated = {"type": "PodScheduled", "status": "False", "reason": "SchedulingGated", "lastTransitionTime": ago(60)}
    assert said(pod({}) | {"status": {"conditions": [gated]}}).endswith("lift its scheduling gates.")


def test_a_container_that_has_run_for_long_may_miss_its_probe_for_a_moment():
    def unready(seconds):
        found = pod(running(3600), readinessProbe=PROBE)
        found["status"]["conditions"] = [
            {"type": "ContainersReady", "status": "False", "lastTransitionTime": ago(seconds)}
        ]
        return found

    assert not said(unready(4))
    assert "does not pass its readiness probe" in said(unready(60))


@pytest.mark.parametrize(("phase", "code"), [("Succeeded", 0), ("Running", 7), ("Failed", 7)])
def test_a_sidecar_that_is_stopped_with_its_pod_is_not_blamed(phase, code):
    found, sidecar = pod(ended(code)), pod(ended(143, after=30), init=True, restartPolicy="Always")
    for part, field in (("spec", "initContainers"), ("status", "initContainerStatuses")):
        found[part][field] = [sidecar[part][field][0] | {"name": "proxy"}]
    found["spec"]["restartPolicy"], found["status"]["phase"] = "Never", phase

    assert said(found) == (f"container app ended with code 7 (Error). {LOG}" if code else "")


def test_an_init_container_that_goes_on_is_named_and_is_no_failure():
    [trouble] = troubles_of(pod(running(600), init=True))
    assert (str(trouble), trouble.is_early) == (f"init container app is still running. {LOG}", True)
