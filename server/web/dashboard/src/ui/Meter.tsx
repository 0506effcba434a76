import type { JSX } from "preact";

interface Props {
  text: string;
  value: number;
  /** The largest value in the column. */
  most: number;
  kind: "net" | "spend" | "calls";
}

/** A figure with a bar beside it. */
export function Meter({ text, value, most, kind }: Props): JSX.Element {
  const width = value > 0 ? `max(2px, ${(100 * value) / most}%)` : 0;
  return (
    <span class={value < 0 ? "meter error" : "meter"}>
      {text}
      <span class="track">
        <span class={kind} style={{ width }} />
      </span>
    </span>
  );
}

export function largest<Row>(rows: Row[], figure: (row: Row) => number): number {
  return rows.reduce((most, row) => Math.max(most, figure(row)), 0);
}
