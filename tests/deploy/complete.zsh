# Presses Tab in an interactive zsh, after the set-up in $1.
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "autoload -U compinit; $1"
zpty -w -n shell $'secateur lists hi\t--he\t\n'
for attempt in {1..100}; do
  while zpty -r -t shell line; do seen+=$line; done
  [[ $seen == *'Usage: secateur lists history'* ]] && exit 0
  sleep 0.1
done
print -r -- $seen
exit 1
