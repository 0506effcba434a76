#!/usr/bin/env bash
# Runs the last release beside this tree. SECATEUR_RELEASED names its program, if it is built already.
set -euo pipefail
source scripts/lib.sh
need postgresql

release=4690ab0
if [[ -z ${SECATEUR_RELEASED:-} ]]; then
  folder=$PWD/build/release-$release
  if [[ ! -d $folder ]]; then
    git cat-file -e "$release" || fail "this clone lacks commit $release; run git fetch --unshallow"
    mkdir -p "$folder.partial"
    git archive "$release" | tar -x -C "$folder.partial"
    mv "$folder.partial" "$folder"
  fi
  "$folder/dev" build
  export SECATEUR_RELEASED=$folder/build/secateur
fi

build tests_upgrade
exec build/tests_upgrade "$@"
