import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Action, useAction } from "../state/action";
import { Alert } from "./Alert";

interface Props {
  title: string;
  /** What Enter in a field does. It must change nothing. */
  onSubmit?: () => void;
  onClose: () => void;
  /** The work that its buttons start. */
  action?: Action;
  buttons?: ComponentChildren;
  children: ComponentChildren;
}

/** A modal form, open for as long as it is drawn. Its error and buttons never scroll away. */
export function Dialog({
  title,
  onSubmit,
  onClose,
  action,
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
        <Alert text={action?.error ?? ""} />
        <div class="row end">
          {action?.busy && <p class="waiting">Waiting for the server…</p>}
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
      action={action}
      onClose={onClose}
      buttons={<Commit label={verb} onCommit={commit} />}
    >
      {children}
    </Dialog>
  );
}
