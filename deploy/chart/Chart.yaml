apiVersion: v2
name: muster
description: A Kubernetes scheduler for AI and batch work
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [scheduler, batch, gang, gpu]
