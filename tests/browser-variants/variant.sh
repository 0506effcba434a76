#!/usr/bin/env bash
# One variant, inside its namespace: see run.sh.
set -euo pipefail
source scripts/lib.sh

case $1 in
  tls)
    # An address for documentation, which is not loopback to the server or to the browser.
    export SECATEUR_TEST_TLS_HOST=192.0.2.1
    ip address add $SECATEUR_TEST_TLS_HOST/32 dev lo
    ;;
  postgres)
    programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    data=$(mktemp -d)
    chown nobody "$data"
    as_nobody() { (cd "$data" && setpriv --reuid=nobody --regid=nogroup --clear-groups "$programs/$1" "${@:2}" >/dev/null); }
    as_nobody initdb --pgdata=. --username=secateur --auth=trust --encoding=UTF8 --no-sync
    as_nobody pg_ctl --pgdata=. --log=log --options="-k $data" start
    trap 'as_nobody pg_ctl --pgdata=. --mode=immediate stop; rm -rf "$data"' EXIT
    export SECATEUR_TEST_DATABASE=postgres://secateur@127.0.0.1/postgres
    ;;
  firefox) export FIREFOX=firefox-esr ;;
  *) fail "there is no variant $1" ;;
esac
node --test-reporter=spec tests/browser/live_test.js
