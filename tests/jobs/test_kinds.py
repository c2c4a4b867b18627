from datetime import timedelta

import pytest
from django.conf import settings

from controlplane.celery import app
from extensions.jobs.kinds import KINDS, schedulers
from extensions.models.jobs import BackOff
from extensions.tasks import TASKS


@pytest.mark.parametrize(
    ("name", "queue", "limits"),
    [
        ("leastwise.reconcile", "passes", (100, 110)),
        ("leastwise.deliver", "deliveries", (32, 35)),
        ("leastwise.survey", "passes", (100, 110)),
        ("leastwise.pull", "pulls", (280, 290)),
        ("leastwise.refresh", "pulls", (1180, 1190)),
    ],
)
def test_released_tasks_keep_their_names_queues_and_time_limits(name, queue, limits):
    assert app.amqp.router.route({}, name)["queue"].name == queue
    assert (app.tasks[name].soft_time_limit, app.tasks[name].time_limit) == limits


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.task)
def test_each_kind_has_a_task_a_queue_a_sweep_and_a_lease_that_outlasts_it(kind):
    task = TASKS[kind]
    assert kind.queue in settings.CELERY_TASK_QUEUES
    assert sum(kind.model in scheduler.models for _, scheduler in schedulers()) == 1
    assert task.soft_time_limit < task.time_limit
    assert not kind.fixed_term or task.time_limit < kind.fixed_term.total_seconds()


@pytest.mark.parametrize(("failures", "seconds"), [(0, 10), (1, 10), (2, 20), (7, 640), (8, 900), (10_000, 900)])
def test_a_back_off_doubles_up_to_its_bound(failures, seconds):
    assert BackOff(10, 900).after(failures) == timedelta(seconds=seconds)
