#!/usr/bin/env bash
# Three replicas behind HAProxy, killed in turn during a rollout. See docs/replicas.md.
set -euo pipefail
source scripts/lib.sh
need haproxy postgresql
build cli tests_replicas
exec build/tests_replicas "$@"
