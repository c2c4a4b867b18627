"""Runs a pod's container as a local process, with its arguments, environment and volumes."""

import base64
import os
import sys
from functools import reduce
from operator import getitem
from pathlib import Path
from urllib.parse import urlsplit

from controlplane.local.host import LOOPBACK, free_port
from controlplane.local.supervisor import Service

POD_IP = "10.1.2.3"  # only ever a Host header
TOKEN_MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class LocalPod:
    """Paths move under `root`, and the port to a free one on loopback. Nothing else differs from the pod."""

    def __init__(self, kube, pod, root):
        self.kube, self.root, self.port = kube, root, free_port()
        self.pod = pod | {"status": {"podIP": POD_IP}}
        self.namespace = pod["metadata"]["namespace"]
        (self.container,) = pod["spec"]["containers"]
        self.name = self.container["name"]

    def service(self, server, authority):
        volumes = {volume["name"]: volume for volume in self.pod["spec"]["volumes"]}
        for mount in self.container["volumeMounts"]:
            folder = Path(f"{self.root}{mount['mountPath']}")
            folder.mkdir(parents=True)
            for name, text in self._files(volumes[mount["name"]], authority).items():
                (folder / name).write_text(self._moved(text))
        env = {variable["name"]: self._value(variable) for variable in self.container["env"]} | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "TMPDIR": f"{self.root}/tmp",
            "KUBERNETES_SERVICE_HOST": urlsplit(server).hostname,
            "KUBERNETES_SERVICE_PORT": str(urlsplit(server).port),
            "LEASTWISE_SERVICE_ACCOUNT_DIR": f"{self.root}{TOKEN_MOUNT}",
        }
        command = ["leastwise", *map(self._moved, self.container["args"])]  # the image's entry point
        return Service(self.name, command, self.root, env)

    def _moved(self, text):
        for port in self.container.get("ports", ()):
            text = text.replace(f"0.0.0.0:{port['containerPort']}", f"{LOOPBACK}:{self.port}")
        return text.replace("/etc/leastwise/", f"{self.root}/etc/leastwise/")

    def _value(self, variable):
        if "valueFrom" in variable:
            return reduce(getitem, variable["valueFrom"]["fieldRef"]["fieldPath"].split("."), self.pod)
        return self._moved(variable["value"])

    def _files(self, volume, authority):
        if secret := volume.get("secret"):
            data = self.kube.get("v1", "Secret", secret["secretName"], self.namespace)["data"]
            return {item["path"]: base64.b64decode(data[item["key"]]).decode() for item in secret["items"]}
        if config := volume.get("configMap"):
            return self.kube.get("v1", "ConfigMap", config["name"], self.namespace)["data"]
        if "projected" in volume:
            account = self.kube.path("v1", "ServiceAccount", self.pod["spec"]["serviceAccountName"], self.namespace)
            return {"ca.crt": authority, "token": self.kube.call("POST", f"{account}/token", {})["status"]["token"]}
        return {}
