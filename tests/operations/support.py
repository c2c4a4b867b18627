import json
import subprocess

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from controlplane.local.datadir import DataDir
from controlplane.local.supervisor import python
from tests.support.product import user_environment


def leastwise(*arguments, expect=0, **settings):
    """Run a command as a user does. Return all that it printed."""
    command = python("controlplane.cli", *arguments)
    done = subprocess.run(command, env=user_environment() | settings, capture_output=True, text=True, check=False)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout or done.stderr


def diagnosis(*arguments, **options):
    """The doctor's last finding on each subject."""
    return {found["subject"]: found for found in json.loads(leastwise("doctor", "-o", "json", *arguments, **options))}


class Scrape:
    def __init__(self, text):
        self.text = text
        self.families = list(text_string_to_metric_families(text))
        self.samples = [sample for family in self.families for sample in family.samples]

    def total(self, name, **labels):
        """None where no series matches."""
        named = [sample for sample in self.samples if sample.name == f"leastwise_{name}"]
        values = [sample.value for sample in named if labels.items() <= sample.labels.items()]
        return sum(values) if values else None


def scraped(product):
    token = DataDir(product.data_dir).settings()["LEASTWISE_METRICS_TOKEN"]
    headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
    return Scrape(urllib3.request("GET", f"{product.url}/metrics", headers=headers).data.decode())
