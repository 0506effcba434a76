import type { ComponentChildren, JSX } from "preact";
import { Prose } from "./Prose";

interface Props {
  /** Those that are false or empty are left out. */
  notes: (string | false | undefined)[];
  children: ComponentChildren;
}

/** A table's cell with small print under it. */
export function Detail({ notes, children }: Props): JSX.Element {
  return (
    <>
      {children}
      {notes.map(
        (note) =>
          note && (
            <p key={note} class="muted small">
              <Prose text={note} />
            </p>
          ),
      )}
    </>
  );
}
