"""Tenants whose changes take more than one pass's word: a chart's hooks, a lock's grant, a set's rollout."""

import re
from collections import Counter
from http import HTTPStatus

from tests.faults.fleet import Tenant
from tests.support.bundles import config_map, workload
from tests.support.charts import chart_files, job
from tests.support.cluster import shell


class HookedTenant(Tenant):
    """A chart with a Job before each change, which is deleted once it has succeeded, and one after, which stays."""

    def files(self, number):
        before = job("before", "pre-install,pre-upgrade", policy="before-hook-creation,hook-succeeded")
        operator = workload(image=f"example.com/widgets:{number}")
        shipped = [config_map(version=str(number)), config_map(f"only-in-{number}"), operator]
        after = job("after", "post-install,post-upgrade")
        return chart_files(*shipped, before, after, name=self.name, version=f"{number}.0.0")

    def require_its_own(self):
        """No revision has run a hook twice, and the last has run both."""
        runs = Counter(
            (int(re.search(r"revision/(\d+)", line["userAgent"])[1]), line["objectRef"]["name"])
            for line in self.site.kube.audit()
            if f" extension/{self.name} " in line.get("userAgent", "")
            and line.get("objectRef", {}).get("resource") == "jobs"
            and line.get("responseStatus", {}).get("code") == HTTPStatus.CREATED
            and "dryRun" not in line["requestURI"]
        )
        assert set(runs.values()) == {1}, runs
        if not self.removed:
            last = self.ask("GET", f"{self.path}revisions/")[1]["results"][0]["number"]
            assert {name for revision, name in runs if revision == last} == {"before", "after"}, runs


class LockedTenant(Tenant):
    """Its installer has only its grants, which an administrator applies as they are offered."""

    IS_ADMIN = IS_REMOVABLE = False
    DECLARED = Tenant.DECLARED | {"locked": True}

    def assist(self):
        status, now = self.ask("GET", self.path)
        if status == HTTPStatus.OK and now["status"]["state"] == "NeedsPermissions":
            # It fails while the API server is down, and is then offered again.
            shell(self.site.kube, self.ask("GET", f"{self.path}lock/")[1]["command"], timeout=120)

    def is_settled(self):
        return super().is_settled() and self.ask("GET", f"{self.path}lock/")[1]["state"] == "Locked"


class SetTenant(Tenant):
    """The one member of a set. It may skip a version, so the changes that count are the set's."""

    KIND = "ExtensionSet"
    IS_REMOVABLE = IS_EDITABLE = False

    @property
    def set_path(self):
        return f"extension-sets/{self.name}/"

    def declare(self, declaration):
        return self.ask("PUT", self.set_path, {"selector": "", "template": declaration})

    def is_settled(self):
        rollout, member = self.ask("GET", self.set_path)[1], self.ask("GET", self.path)[1].get("status", {})
        is_over = {"state": "Ready", "observed_generation": rollout["generation"]}.items() <= rollout["status"].items()
        return is_over and {"state": "Ready", "installed_version": f"{self.version}.0.0"}.items() <= member.items()
