apiVersion: v2
name: secateur
description: Cuts unused tool definitions out of LLM requests
version: 0.2.0
appVersion: 0.2.0
# For sidecars that start before a pod's other containers and stop after them.
kubeVersion: ">=1.29.0-0"
