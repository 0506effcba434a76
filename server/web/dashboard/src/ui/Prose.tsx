import type { JSX } from "preact";

/** A message in which `backticks` mark commands, as the server writes them. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, i) => (i % 2 ? <code key={part}>{part}</code> : part))}</>;
}
