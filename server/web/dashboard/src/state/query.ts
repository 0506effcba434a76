import { useLayoutEffect, useRef } from "preact/hooks";
import type { RequestOf, ResponseOf, Rpc } from "../api/client";
import type { ApiError } from "../api/http";
import { type Asking, answerTo, type Outcome } from "./answers";
import { Store, useStore } from "./store";

export interface Query<Data> {
  data?: Data;
  /** Together with `data` only in an outage. */
  error?: ApiError;
  /** An answer is on its way. `data`, if there is any, is from an earlier visit or request. */
  busy: boolean;
}

// Stands for a question that is not asked.
const UNASKED = new Store<Outcome>({ isCurrent: true });

/** Keeps an answer current for as long as the component is drawn: see answers.ts. `false` asks nothing. */
export function useQuery<Name extends Rpc>(
  name: Name,
  request: RequestOf<Name> | false,
  how: Asking = { refreshSeconds: 10 },
): Query<ResponseOf<Name>> {
  const answer = request ? answerTo(name, request, how) : undefined;
  answer?.prefetch();
  const { data, error, isCurrent } = useStore(answer ?? UNASKED);
  useLayoutEffect(() => answer?.show(), [answer]);
  // Holds the page's shape while a changed filter is answered.
  const last = useRef(data);
  if (isCurrent || data !== undefined) last.current = data;
  return { data: last.current as ResponseOf<Name> | undefined, error, busy: !isCurrent };
}
