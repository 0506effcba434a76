import type { JSX } from "preact";

export type Tone = "good" | "warn" | "bad" | "info" | "plain" | "projected";

export function Badge({ tone, text }: { tone: Tone; text: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{text}</span>;
}
