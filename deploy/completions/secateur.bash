# shellcheck shell=bash
_secateur() {
  mapfile -t COMPREPLY < <(secateur completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _secateur secateur
