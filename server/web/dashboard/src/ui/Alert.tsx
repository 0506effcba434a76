import type { JSX } from "preact";
import type { Tone } from "./Badge";
import { Prose } from "./Prose";

/** What has gone wrong. Nothing, if `text` is empty. */
export function Alert({ text }: { text: string }): JSX.Element | null {
  if (text === "") return null;
  return (
    <p class="banner bad" role="alert">
      <Prose text={text} />
    </p>
  );
}

/** What the reader must not miss. */
export function Notice({ text, tone = "warn" }: { text: string; tone?: Tone }): JSX.Element {
  return (
    <p class={`banner ${tone}`}>
      <Prose text={text} />
    </p>
  );
}
