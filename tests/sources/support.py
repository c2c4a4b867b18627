from django.db.models.functions import Now

from extensions.ingest.charts import fetch_chart
from extensions.ingest.git import fetch_git
from extensions.models import Pull
from extensions.registry.access import RegistryAccess, read_docker_config
from extensions.registry.transport import Deadline
from tests.ingest.support import work_off_pulls
from tests.support.charts import chart_files

ANYONE = RegistryAccess()


def access_to(server):
    return RegistryAccess(read_docker_config(server.docker_config), getattr(server, "authority", ""))


def chart_from(url, version="", access=ANYONE, known=None, name="widgets"):
    return fetch_chart(url, name, version, access, Deadline(60), known)


def folder_from(url, ref="", path="", access=ANYONE, known=None):
    return fetch_git(url, ref, path, access, Deadline(60), known)


def versions(*numbers, name="widgets"):
    return [chart_files(name=name, version=number, values={"greeting": f"from {number}"}) for number in numbers]


def needing(*dependencies, locked=None, name="widgets"):
    """Each is (name, range, repository), and `locked` has a version for each."""
    asked = [dict(zip(("name", "version", "repository"), each, strict=True)) for each in dependencies]
    lock = [each | {"version": version} for each, version in zip(asked, locked or (), strict=False)]
    return chart_files(name=name, dependencies=asked, files={"Chart.lock": {"dependencies": lock}} if locked else {})


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def poll():
    """As if the time of each pull's next attempt had come."""
    Pull.objects.exclude(due_at=None).update(due_at=Now())
    work_off_pulls()
