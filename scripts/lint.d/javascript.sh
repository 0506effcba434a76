#!/usr/bin/env bash
# Lints the JavaScript, TypeScript and CSS among the arguments, and checks the types of that which
# is not a test. `./dev format` mends the formatting.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh

mapfile -t files < <(printf '%s\n' "$@" | grep -E '\.(m?js|tsx?|css)$' || true)
((${#files[@]})) || [[ " $* " == *" proto/"* ]] || exit 0
linters=scripts/lint.d/javascript
dashboard=server/web/dashboard
need_packages_of $linters

((${#files[@]} == 0)) || $linters/node_modules/.bin/biome ci --error-on-warnings "${files[@]}"
if [[ " $* " == *" $dashboard/"* || " $* " == *" proto/"* ]]; then
  need_packages_of $dashboard
  node $dashboard/generate_types.js
  $linters/node_modules/.bin/tsc -p $dashboard
fi
printf '%s\n' "${files[@]}" | { grep -vE "^((tests|$dashboard)/|$)" || true; } |
  xargs -r $linters/node_modules/.bin/tsc --allowJs --checkJs --noEmit --strict --skipLibCheck \
    --module nodenext --target es2022 --typeRoots $linters/node_modules/@types --types node
