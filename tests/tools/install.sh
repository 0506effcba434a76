# shellcheck shell=bash
# What the suite and the benchmark of `secateur tools` both need.
source scripts/lib.sh
source scripts/npm.sh
build cli
need_packages_of tests/tools
