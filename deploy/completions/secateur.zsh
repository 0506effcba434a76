#compdef secateur
_secateur() {
  local -a candidates=(${(f)"$(secateur completion zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#candidates)); then _describe secateur candidates; else _files; fi
}
# Found on fpath, this file is the function's body; sourced, it has to register the function.
if [[ $funcstack[1] == _secateur ]]; then _secateur "$@"; else compdef _secateur secateur; fi
