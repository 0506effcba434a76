#!/usr/bin/env bash
# Inside scripts/isolated.sh and a mount namespace: gives the vendors' names to loopback, and adds a
# throwaway authority to the system's roots, for the command alone. vendor.js serves those names.
set -euo pipefail
hosts=(api.anthropic.com api.openai.com chatgpt.com generativelanguage.googleapis.com
  bedrock-runtime.us-east-1.amazonaws.com gateway.example other.example)
export MOCK_FOLDER=$HOME/internet
mkdir "$MOCK_FOLDER"
(
  cd "$MOCK_FOLDER"
  new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
  "${new[@]}" -subj /CN=root -keyout root.key -out root.pem -addext keyUsage=keyCertSign
  names=$(printf 'DNS:%s,' "${hosts[@]}")
  "${new[@]}" -subj /CN=vendor -keyout vendor.key -out vendor.pem -CA root.pem -CAkey root.key \
    -addext "subjectAltName=${names%,}" -addext basicConstraints=CA:FALSE
  echo "127.0.0.1 localhost ${hosts[*]}" >hosts
  cat /etc/ssl/certs/ca-certificates.crt root.pem >roots.pem
) 2>/dev/null
mount --bind "$MOCK_FOLDER/hosts" /etc/hosts
mount --bind "$MOCK_FOLDER/roots.pem" /etc/ssl/certs/ca-certificates.crt
exec "$@"
