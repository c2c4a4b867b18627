apiVersion: v2
name: noticeboard
description: A sample operator that publishes each Notice in a ConfigMap
version: 1.0.0
appVersion: 1.0.0
kubeVersion: ">=1.30.0-0"
