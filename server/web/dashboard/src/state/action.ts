import { useState } from "preact/hooks";

interface Action {
  busy: boolean;
  error: string;
  /** Does nothing while earlier work is running, so that a double click acts once. */
  run: (work: () => Promise<void>) => void;
}

export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: "" });
  const run = (work: () => Promise<void>): void => {
    if (state.busy) return;
    setState({ busy: true, error: "" });
    work().then(
      () => setState({ busy: false, error: "" }),
      (error: Error) => setState({ busy: false, error: error.message }),
    );
  };
  return { ...state, run };
}
