function __secateur_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    secateur completion fish -- $words[2..] "$current" 2>/dev/null
end
complete -c secateur -n 'count (__secateur_candidates) >/dev/null' -f -a '(__secateur_candidates)'
