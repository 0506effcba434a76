# shellcheck shell=bash
# Needs scripts/lib.sh.

# Installs the npm packages that a folder's lock file pins, unless that has been done.
need_packages_of() {
  need_node
  [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] ||
    npm ci --prefix "$1" --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error >&2
}
