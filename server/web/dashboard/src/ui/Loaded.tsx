import type { ComponentChildren, JSX } from "preact";
import type { Query } from "../state/query";
import { Alert } from "./Alert";

interface Props<Data> {
  query: Query<Data>;
  children: (data: Data) => ComponentChildren;
}

/** Draws a query's answer, or why there is none. The shell's banner tells of an outage. */
export function Loaded<Data>({ query: { data, error, busy }, children }: Props<Data>): JSX.Element {
  if (error && !error.isOutage) return <Alert text={error.message} />;
  const waiting = error ? "This will show when the server answers." : "Loading…";
  return (
    <div class="stack" aria-busy={busy}>
      {data === undefined ? <p class="loading">{waiting}</p> : children(data)}
    </div>
  );
}
