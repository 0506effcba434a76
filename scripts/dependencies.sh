# shellcheck shell=bash
# Reads deploy/dependencies.tsv against a finished build. Needs scripts/lib.sh.

npm_packages=build/server/web/node_modules

# The rows whose USE matches a pattern.
dependencies() { awk -F '\t' -v use="^($1)\$" '!/^#/ && $3 ~ use' deploy/dependencies.tsv; }

# The source packages of the files on standard input. dpkg knows some under /lib, some under /usr.
source_packages() {
  # shellcheck disable=SC2016
  sed -E 's|^/usr(/lib/.*)|&\n\1|' | { xargs dpkg-query -S 2>/dev/null || true; } | cut -d : -f 1 |
    sort -u | xargs dpkg-query -W -f '${source:Package}\n' | sort -u
}

# Every header that the program's sources include, and every library on its link line.
files_used() {
  ninja -C build -t inputs cli | grep -E '\.o$' | xargs ninja -C build -t deps |
    grep -oE '/usr/\S+' | sort -u | xargs realpath
  ninja -C build -t commands cli | grep -e '-o secateur ' | grep -oE -e '-l(:\S+\.a| ?[a-z]\S*)' |
    sed -E 's/^-l://; s/^-l(.*)/lib\1.so/; s/,.*//' | sort -u |
    xargs -I {} g++ -print-file-name={} | grep '^/' | xargs realpath
}

check_dependencies() {
  local used unlisted
  used=$(files_used | source_packages)
  unlisted=$(grep -vxFf <(dependencies '.*' | grep -oP '\tdebian:\K.*') <<<"$used" | xargs || true)
  [[ -z $unlisted ]] || fail "add these to deploy/dependencies.tsv, with their licences: $unlisted"
}

# The version of an installed package built from this source, and the package's name.
installed_from() {
  dpkg-query -W -f '${source:Package} ${db:Status-Status} ${source:Version} ${Package}\n' |
    awk -v source="$1" '$1 == source && $2 == "installed" && !seen++ { print $3, $4 }'
}

list_dependencies() {
  local name licence use from version
  printf '%-22s%-26s%-10s%s\n' NAME VERSION USE LICENCE
  while IFS=$'\t' read -r name licence use from; do
    case $from in
      debian:*) version=$(installed_from "${from#*:}" | cut -d ' ' -f 1) ;;
      npm:*) version=$(node -p "require('./$npm_packages/${from#*:}/package.json').version") ;;
      *) version=- ;;
    esac
    printf '%-22s%-26s%-10s%s\n' "$name" "$version" "$use" "$licence"
  done < <(dependencies '.*')
}

# licence_texts USE
licence_texts() {
  local name licence from
  while IFS=$'\t' read -r name licence _ from; do
    # It asks for no notice in a program, and Boost's would be 2 MB.
    [[ $licence != BSL-1.0 ]] || continue
    printf '\n======== %s\n\n' "$name"
    case $from in
      debian:*) cat "/usr/share/doc/$(installed_from "${from#*:}" | cut -d ' ' -f 2)/copyright" ;;
      npm:*) cat "$npm_packages/${from#*:}/LICENSE" ;;
      *) cat "${from#*:}" ;;
    esac
  done < <(dependencies "$1")
}

# The paths of the shared libraries that a program loads and that are marked `bundled`.
bundled_libraries() {
  local library
  for library in $(ldd "$1" | grep -oP '=> \K/\S+'); do
    if dependencies bundled | grep -x ".*debian:$(realpath "$library" | source_packages)" >/dev/null; then
      echo "$library"
    fi
  done
}
