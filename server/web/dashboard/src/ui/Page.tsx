import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: string;
  note: ComponentChildren;
  controls?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, note, controls, children }: Props): JSX.Element {
  return (
    <div class="stack">
      <header class="page-head">
        <div>
          <h1>{title}</h1>
          <p class="muted">{note}</p>
        </div>
        {controls && <div class="controls">{controls}</div>}
      </header>
      {children}
    </div>
  );
}
