#!/usr/bin/env bash
# Lints the JavaScript among the arguments, and checks the types of that which is not a test.
set -euo pipefail
source scripts/lib.sh

mapfile -t scripts < <(printf '%s\n' "$@" | grep -E '\.m?js$' || true)
((${#scripts[@]})) || exit 0
need_node
linters=scripts/lint.d/javascript
[[ $linters/node_modules/.package-lock.json -nt $linters/package-lock.json ]] ||
  npm ci --prefix $linters --ignore-scripts --no-audit --no-fund --silent

$linters/node_modules/.bin/oxlint --deny-warnings "${scripts[@]}"
printf '%s\n' "${scripts[@]}" | { grep -v '^tests/' || true; } |
  xargs -r $linters/node_modules/.bin/tsc --allowJs --checkJs --noEmit --strict --skipLibCheck \
    --module nodenext --target es2022 --typeRoots $linters/node_modules/@types --types node
