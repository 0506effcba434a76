#!/usr/bin/env bash
# Runs under a booted systemd that has the .deb installed and loopback alone. It follows
# docs/install.md, and ends with the word "passed".
set -Eeuo pipefail
trap 'echo "line $LINENO: $BASH_COMMAND"; journalctl --no-pager -n 40' ERR
cd /root
provider=http://127.0.0.1:7400
export SECATEUR_CONTEXT=/var/lib/secateur/admin.yaml

await() {
  for _ in $(seq 300); do if "$@" &>/dev/null; then return; else sleep 0.1; fi; done
  "$@"
}
has() { grep -E "$1" <("${@:2}") >/dev/null; }

# Prints the status, or 000 and curl's exit code, which is 7 for a refused connection.
ask() {
  curl -s -o /dev/null -w '%{http_code} %{exitcode}\n' http://127.0.0.1:7420/anthropic/v1/messages \
    -H 'x-api-key: dummy' -H 'anthropic-version: 2023-06-01' -H 'content-type: application/json' \
    -d '{"model": "claude-sonnet-5", "max_tokens": 99,
      "messages": [{"role": "user", "content": "Hello."}],
      "tools": [{"name": "Read", "input_schema": {"type": "object"}},
                {"name": "Workflow", "input_schema": {"type": "object"}}]}' || true
}

# Sends at most 3,000 requests while a command runs, into the file `answers`.
under_load() {
  touch loading
  for _ in $(seq 3000); do [[ ! -f loading ]] || ask; done >answers &
  local callers=$!
  await has '^[0-9]{2}' wc -l answers
  "$@"
  await secateur status
  sleep 0.5
  rm loading
  wait $callers
  echo "$*: $(sort answers | uniq -c | xargs)"
}

main_pid() { systemctl show --value -p MainPID "$1"; }
upgrade() { dpkg -i dist/secateur_*.deb >/dev/null; }
crash() { systemctl kill --signal=KILL secateur-agent.service; }

secateur demo provider --port 7400 >/dev/null &

echo "== a server, a joined agent and a pruned request"
systemd-analyze verify --man=no /usr/lib/systemd/system/secateur-*.{service,socket}
systemctl enable -q --now secateur-server
secateur lists set default --remove Workflow >/dev/null
install -D -m 600 /dev/stdin /etc/secateur/agent.env <<TEXT
SECATEUR_JOIN=127.0.0.1:7430
SECATEUR_JOIN_TOKEN=$(secateur tokens create 2>/dev/null)
SECATEUR_FLAGS="--label env=dev --upstream anthropic=$provider"
TEXT
systemctl enable -q --now secateur-agent
[[ $(ask) == "200 0" ]]
received=$(curl -fsS $provider/standin/log)
[[ $received == *'"Read"'* && $received != *Workflow* ]]
await has '"avoidedMicros": ?[1-9]' secateur usage --json
secateur agents
secateur server backup --data /var/lib/secateur backup.db

for unit in secateur-{server,agent}; do
  [[ $(stat -c %u "/proc/$(main_pid "$unit")") != 0 ]]
  systemd-analyze security --threshold=20 "$unit" | tail -n 1
done

echo "== answers during an upgrade, a restart and a crash"
before=$(main_pid secateur-agent)
under_load upgrade
[[ $(sort -u answers) == "200 0" && $(main_pid secateur-agent) != "$before" ]]
under_load systemctl restart secateur-agent
[[ $(sort -u answers) == "200 0" ]]
under_load crash
# Only the request that the agent had taken up may fail.
awk '$2 == 7 || ($1 != 200 && ++failed > 1) { exit 1 }' answers

echo "== a restore"
systemctl stop secateur-server
rm /var/lib/secateur/server.db*
cp backup.db /var/lib/secateur/server.db
chown --reference=/var/lib/secateur/ /var/lib/secateur/server.db
systemctl start secateur-server
await has connected secateur agents
systemctl disable -q --now secateur-agent.{socket,service} secateur-server
[[ $(ask) == "000 7" ]]

echo "== a user's services"
unset SECATEUR_CONTEXT
useradd -m dev
loginctl enable-linger dev
as_dev() { runuser -u dev -- env XDG_RUNTIME_DIR="/run/user/$(id -u dev)" "$@"; }
await as_dev systemctl --user is-active default.target
as_dev mkdir -p /home/dev/.config/secateur
for name in up agent; do
  echo "SECATEUR_FLAGS=\"--upstream anthropic=$provider\"" >/home/dev/.config/secateur/$name.env
  as_dev systemctl --user enable -q --now secateur-$name
  has 'Seccomp:\s+2' cat "/proc/$(as_dev systemctl --user show --value -p MainPID secateur-$name)/status"
  under_load as_dev systemctl --user restart secateur-$name
  [[ $(sort -u answers) == "200 0" ]]
  as_dev systemctl --user disable -q --now secateur-$name.{socket,service}
done
as_dev systemctl --user start secateur-server
as_dev secateur lists >/dev/null
as_dev systemctl --user stop secateur-server
has 'proxy on' journalctl
[[ $(journalctl) != *'#token='* ]]

echo "== removal"
systemctl enable -q --now secateur-agent
dpkg --purge secateur >/dev/null
[[ $(ask) == "000 7" && -f /var/lib/secateur/pki/ca-key.pem ]]
[[ -z $(find /etc/systemd -name 'secateur*') ]]
echo passed
