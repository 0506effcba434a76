import { useRef, useState } from "preact/hooks";
import { ApiError } from "../api/http";
import { refreshAll } from "./answers";

export interface Action {
  busy: boolean;
  error: string;
  /** Does nothing while earlier work is running, so that a double click acts once. */
  run: (work: () => Promise<unknown>) => void;
  /** The same for work that changes the fleet. However it ends, the page is brought up to date. */
  change: (work: () => Promise<unknown>) => void;
}

function inDoubt(error: Error): never {
  if (!(error instanceof ApiError && error.isOutage)) throw error;
  throw new Error(`${error.message} It may have made this change all the same.`);
}

export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: "" });
  const isRunning = useRef(false);
  const finish = (error: string): void => {
    isRunning.current = false;
    setState({ busy: false, error });
  };
  const run: Action["run"] = (work) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true, error: "" });
    work().then(
      () => finish(""),
      (error: Error) => finish(error.message),
    );
  };
  return { ...state, run, change: (work) => run(() => work().catch(inDoubt).finally(refreshAll)) };
}
