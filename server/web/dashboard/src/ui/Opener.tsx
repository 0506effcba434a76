import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useRef, useState } from "preact/hooks";

type Draw = (close: () => void) => JSX.Element;

const Open = createContext<(draw: Draw) => void>(() => {});

/**
 * Draws the one open dialog. It keeps the facts that it was opened with, and stays open whatever
 * happens to the page behind it, so that the operator confirms exactly what she has read.
 */
export function DialogHost({ children }: { children: ComponentChildren }): JSX.Element {
  const [draw, setDraw] = useState<Draw>();
  const open = useRef((next: Draw) => setDraw(() => next));
  return (
    <Open.Provider value={open.current}>
      {children}
      {draw?.(() => setDraw(undefined))}
    </Open.Provider>
  );
}

interface OpenerProps {
  label: string;
  /** For a screen reader, where the label alone does not say of what. */
  name?: string;
  kind?: "primary" | "danger";
  dialog: Draw;
}

/** A button that opens a dialog. */
export function Opener({ label, name, kind, dialog }: OpenerProps): JSX.Element {
  const open = useContext(Open);
  return (
    <button type="button" class={kind} aria-label={name} onClick={() => open(dialog)}>
      {label}
    </button>
  );
}
