import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: ComponentChildren;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, actions, children }: Props): JSX.Element {
  return (
    <section class="card">
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p class="muted">{note}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
