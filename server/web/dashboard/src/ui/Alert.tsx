import type { ComponentChildren, JSX } from "preact";
import { Prose } from "./Prose";

interface Props {
  text: string;
  children?: ComponentChildren;
}

/** Nothing, if `text` is empty. */
export function Alert({ text, children }: Props): JSX.Element | null {
  if (text === "") return null;
  return (
    <div class="alert" role="alert">
      <p>
        <Prose text={text} />
      </p>
      {children}
    </div>
  );
}
