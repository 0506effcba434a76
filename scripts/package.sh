#!/usr/bin/env bash
# Builds dist/: a .deb, a tarball, their dependencies and their checksums. See docs/install.md.
set -euo pipefail
source scripts/lib.sh
source scripts/dependencies.sh
need binutils dpkg-dev patchelf
build cli

umask 022
version=$(build/secateur --version | cut -d ' ' -f 2)
maintainer=${SECATEUR_MAINTAINER:-secateur <secateur@example.org>}
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# stage_files PREFIX
stage_files() {
  cmake --install build --strip --prefix "$1" >/dev/null
  cp dist/DEPENDENCIES.txt "$1/share/doc/secateur"
}

# The Debian packages that a program needs to run.
needed_packages() (
  mkdir -p "$stage/scratch/debian"
  cd "$stage/scratch"
  touch debian/control
  dpkg-shlibdeps -O "$1" 2>/dev/null | sed 's/^shlibs:Depends=//'
)

build_deb() {
  local root=$stage/deb architecture depends
  local doc=$root/usr/share/doc/secateur
  stage_files "$root/usr"
  # Debian's zsh looks there, and its policy wants these compressed.
  mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
  printf 'secateur (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' "$version" \
    "$version" "$maintainer" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" >"$doc/changelog"
  gzip -9n "$doc/changelog" "$root/usr/share/man/man1/secateur.1"
  { cat deploy/debian/copyright && licence_texts 'built in'; } >"$doc/copyright"

  architecture=$(dpkg --print-architecture)
  depends=$(needed_packages "$root/usr/bin/secateur")
  install -D -t "$root/DEBIAN" deploy/debian/{postinst,postrm,prerm}
  cat - deploy/debian/control >"$root/DEBIAN/control" <<TEXT
Package: secateur
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: ca-certificates, tzdata, $depends
TEXT
  (cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
  dpkg-deb --root-owner-group -z 2 --build "$root" "dist/secateur_${version}_$architecture.deb" >&2
}

# It carries the libraries whose names change from one distribution to the next.
build_tarball() {
  local name library
  name=secateur-$version-linux-$(uname -m)
  local root=$stage/$name
  stage_files "$root"
  for library in $(bundled_libraries build/secateur); do
    install -D -m 644 -t "$root/lib/secateur" "$library"
  done
  # shellcheck disable=SC2016
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib/secateur' "$root/bin/secateur"
  { cat LICENSE && licence_texts 'built in|bundled'; } >"$root/share/doc/secateur/LICENSES.txt"
  tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
    -czf "dist/$name.tar.gz" "$name"
}

check_dependencies
rm -rf dist
mkdir dist
list_dependencies >dist/DEPENDENCIES.txt
build_deb
build_tarball
(cd dist && sha256sum DEPENDENCIES.txt secateur* >SHA256SUMS)
du -h dist/*
