# shellcheck shell=bash
# A bare Debian in a folder. Needs scripts/lib.sh, and root.

# bare_debian RELEASE prints the path of an archive of one, which is made once. DEBIAN_MIRROR names
# a mirror.
bare_debian() {
  local archive=${XDG_CACHE_HOME:-$HOME/.cache}/secateur/$1.tar root
  if [[ ! -f $archive ]]; then
    need debootstrap
    root=$(mktemp -d)
    chmod 755 "$root"
    unshare --mount debootstrap --variant=minbase "$1" "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} \
      >/dev/null || fail "debootstrap failed; see $root/debootstrap/debootstrap.log"
    rm "$root"/var/cache/apt/archives/*.deb
    mkdir -p "$(dirname "$archive")"
    tar -C "$root" -cf "$archive.part" . && mv "$archive.part" "$archive"
    rm -rf --one-file-system "$root"
  fi
  echo "$archive"
}

# unpack_debian ROOT [RELEASE]. It reaches the registries as this machine does.
unpack_debian() {
  local archive release=${2:-bookworm}
  archive=$(bare_debian "$release")
  mkdir -p "$1/usr/local/share"
  tar -C "$1" -xf "$archive"
  # Unlike Debian's installer, debootstrap leaves this out. Debian 12 has the linters only there.
  sed -i "p; s|/debian $release |/debian-security $release-security |" "$1/etc/apt/sources.list"
  cp -L /etc/hosts /etc/resolv.conf "$1/etc"
  [[ ! -d /usr/local/share/ca-certificates ]] ||
    cp -rL /usr/local/share/ca-certificates "$1/usr/local/share"
}

# inside ROOT SCRIPT. What the script mounts or starts ends with it. `lent_cache`, if it is set,
# appears there as /srv/cache.
inside() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child bash -ec '
    mount --bind "$1" "$1"
    mount -t proc proc "$1/proc"
    mount --rbind /dev "$1/dev"
    mount --rbind /sys "$1/sys"
    [[ -z $3 ]] || mount --bind --mkdir "$3" "$1/srv/cache"
    # Unlike chroot, this lets the tests inside make namespaces of their own.
    cd "$1" && pivot_root . mnt && umount --lazy /mnt
    # ccache tells compilations apart by their LANG.
    exec env -i ${LANG:+"LANG=$LANG"} HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
      DEBIAN_FRONTEND=noninteractive bash -euo pipefail -c "$2"' inside "$1" "$2" "${lent_cache:-}"
}

# follow_readme ROOT [CHECK [SETUP]]: in a clone of HEAD, a user who is not root but may use sudo
# runs SETUP, starts the demo, and then runs CHECK, by default the tests.
follow_readme() {
  git init -q --bare -b main "$1/srv/secateur.git"
  git push -q "$1/srv/secateur.git" HEAD:refs/heads/main
  cat >"$1/srv/readme.sh" <<SCRIPT
# Node from conda-forge does not read the certificates that the system trusts.
export NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
git clone -q file:///srv/secateur.git && cd secateur
${3:-}
./dev run demo >../demo &
until grep -q "#token=" ../demo; do kill -0 \$! && sleep 1 || exit; done
node -e 'fetch(process.argv[1]).then(page => page.text()).then(console.log)' \\
  "\$(grep -o "http:.*#" ../demo)" | grep data-sample
kill \$! && wait \$!
cat ../demo
${2:-./dev test}
SCRIPT
  inside "$1" '
    apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git sudo >/dev/null
    useradd --create-home user && echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user
    mkdir -p /srv/cache && ln -s /srv/cache /home/user/.cache && chown -R user /srv
    runuser -l user -c "bash -euo pipefail /srv/readme.sh"'
}
