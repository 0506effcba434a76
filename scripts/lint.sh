#!/usr/bin/env bash
# Checks the named files, or every file that git knows.
set -euo pipefail
source scripts/lib.sh
need clang-format-22 clang-tidy-22 shellcheck

mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@")
matching() { printf '%s\n' "${files[@]}" | grep -E "$1" || true; }

matching '\.(cc|h)$' | xargs -r clang-format-22 --dry-run --Werror
matching '\.sh$|^dev$|^\.ci/run$' | xargs -r shellcheck -x

# Linters of other languages decide for themselves whether the files concern them.
for linter in scripts/lint.d/*.sh; do
  [[ ! -f $linter ]] || bash "$linter" "${files[@]}"
done

# A file that passed is not checked again until it, a header of ours that it includes, or the
# checks change. Compiler warnings are GCC's job.
tidy() {
  local file=$1 stamp
  local -a headers
  mapfile -t headers < <(g++ -std=c++20 -MM -MG -nostdinc -I . -I build/proto "$file" 2>/dev/null |
    tr -s '\\ ' '\n' | grep -E '^(agent|cli|common|demo|server|tests|build)/.*\.h$')
  stamp=$TIDY_CACHE/$(cat .clang-tidy "$file" "${headers[@]}" | sha256sum | cut -c 1-40)
  [[ -f $stamp ]] ||
    { clang-tidy-22 -p build --quiet --extra-arg=-w "$file" && touch "$stamp"; }
}
export -f tidy
export TIDY_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/secateur/tidy
mkdir -p "$TIDY_CACHE"
if [[ -n $(matching '\.cc$') ]]; then
  build proto/all
  # shellcheck disable=SC2016
  matching '\.cc$' | xargs -P "$(nproc)" -n 1 bash -c 'tidy "$1"' tidy
fi
