import type { JSX } from "preact";
import { Prose } from "./Prose";

interface Props {
  title: string;
  /** What to do next. */
  advice: string;
  command?: string;
}

export function Empty({ title, advice, command }: Props): JSX.Element {
  return (
    <section class="card empty">
      <h2>{title}</h2>
      <p class="muted">
        <Prose text={advice} />
      </p>
      {command && <pre>{command}</pre>}
    </section>
  );
}
