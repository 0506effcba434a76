import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../state/action";
import { Alert } from "./Alert";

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

interface Props {
  title: string;
  /** What Enter in a field does. It must change nothing. */
  onSubmit?: () => void;
  onClose: () => void;
  error?: string;
  buttons?: ComponentChildren;
  children: ComponentChildren;
}

/** A modal form, open for as long as it is drawn. Its error and buttons never scroll away. */
export function Dialog({
  title,
  onSubmit,
  onClose,
  error = "",
  buttons,
  children,
}: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const body = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  // A new title is a new step, on which a key that is still pressed must press nothing.
  useLayoutEffect(() => body.current?.focus(), [title]);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <h2>{title}</h2>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
        <section key={title} ref={body} class="stack" tabIndex={0} aria-label="Details">
          {children}
        </section>
        <Alert text={error} />
        <div class="row end">
          <button type="button" onClick={onClose}>
            Close
          </button>
          {buttons}
        </div>
      </form>
    </dialog>
  );
}

interface CommitProps {
  label: string;
  disabled?: boolean;
  onCommit: () => void;
}

/** The button that makes a change. Neither Enter in a field nor a double click's second half does. */
export function Commit({ label, disabled, onCommit }: CommitProps): JSX.Element {
  return (
    <button
      type="button"
      class="primary"
      disabled={disabled}
      onClick={({ detail }) => detail > 1 || onCommit()}
    >
      {label}
    </button>
  );
}

interface ConfirmProps {
  title: string;
  verb: string;
  work: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** Says what a change will do, makes it, and closes. */
export function Confirm({ title, verb, work, onClose, children }: ConfirmProps): JSX.Element {
  const action = useAction();
  const commit = (): void => action.change(() => work().then(onClose));
  return (
    <Dialog
      title={title}
      error={action.error}
      onClose={onClose}
      buttons={<Commit label={verb} onCommit={commit} />}
    >
      {children}
    </Dialog>
  );
}
