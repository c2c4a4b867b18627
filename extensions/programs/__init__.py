"""The programs that Leastwise runs on users' input.

The settings come straight from the environment, since the offline commands render without Django.
"""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from extensions.programs.conda import Programs, StartError


@dataclass(frozen=True)
class Tool:
    name: str
    spec: str  # on conda-forge
    setting: str  # names an installed one instead

    @property
    def package(self) -> Programs:
        return Programs(self.name, (self.spec,), f"To use one of your own, set {self.setting}.")

    def path(self) -> Path:
        if not (named := os.environ.get(self.setting)):
            return self.package.path(self.name)
        if not (found := shutil.which(named)):
            raise StartError(f"{self.setting} is {named!r}, which is not a program that can be run.")
        return Path(found).absolute()


HELM = Tool("helm", "kubernetes-helm 4.*", "LEASTWISE_HELM")
KUSTOMIZE = Tool("kustomize", "kustomize 5.*", "LEASTWISE_KUSTOMIZE")
GIT = Tool("git", "git 2.*", "LEASTWISE_GIT")
COSIGN = Tool("cosign", "cosign 3.*", "LEASTWISE_COSIGN")
