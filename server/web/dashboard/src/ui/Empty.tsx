import type { ComponentChildren, JSX } from "preact";
import { Prose } from "./Prose";

interface Props {
  title: string;
  /** What to do next. */
  advice: string;
  command?: string;
  children?: ComponentChildren;
}

export function Empty({ title, advice, command, children }: Props): JSX.Element {
  return (
    <section class="card empty">
      <h2>{title}</h2>
      <p class="muted">
        <Prose text={advice} />
      </p>
      {command && <pre>{command}</pre>}
      {children}
    </section>
  );
}
