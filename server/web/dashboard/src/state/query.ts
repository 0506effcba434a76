import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { call, type RequestOf, type ResponseOf, type Rpc } from "../api/client";

export interface Query<Data> {
  data?: Data;
  error?: string;
  /** `data`, if there is any, answers an earlier request. */
  busy: boolean;
  reload: () => void;
}

/** Asks again when the request changes and, while the tab is visible, every `refreshSeconds`. */
export function useQuery<Name extends Rpc>(
  name: Name,
  request: RequestOf<Name>,
  refreshSeconds = 60,
): Query<ResponseOf<Name>> {
  const key = JSON.stringify(request);
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState<{ key?: string; data?: ResponseOf<Name>; error?: string }>(
    {},
  );
  const reload = (): void => setRound((last) => last + 1);

  useLayoutEffect(() => {
    let wanted = true;
    call(name, JSON.parse(key)).then(
      (data) => wanted && setOutcome({ key, data }),
      (error: Error) => wanted && setOutcome({ key, error: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, [name, key, round]);

  // Counted from each answer, so that a slow server is never asked twice at once.
  useEffect(() => {
    if (outcome.key !== key) return;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      reload();
    }, refreshSeconds * 1000);
    return () => clearInterval(timer);
  }, [outcome, key, refreshSeconds]);

  const busy = outcome.key !== key;
  return { data: outcome.data, error: busy ? undefined : outcome.error, busy, reload };
}
