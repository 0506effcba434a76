import type { JSX } from "preact";

interface Props {
  name: string;
  figure: string;
  note: string;
  /** A class that colours it. */
  kind?: string;
}

/** One headline figure. */
export function Tile({ name, figure, note, kind = "" }: Props): JSX.Element {
  return (
    <div class={`tile ${kind}`}>
      <span class="name">{name}</span>
      <strong>{figure}</strong>
      <span class="muted">{note}</span>
    </div>
  );
}
