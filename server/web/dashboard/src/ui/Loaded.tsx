import type { ComponentChildren, JSX } from "preact";
import type { Query } from "../state/query";
import { Alert } from "./Alert";

interface Props<Data> {
  query: Query<Data>;
  children: (data: Data) => ComponentChildren;
}

/** Draws a query's answer, or why there is none. An outdated answer is dimmed. */
export function Loaded<Data>({ query, children }: Props<Data>): JSX.Element {
  if (query.error !== undefined) {
    return (
      <Alert text={query.error}>
        <button type="button" onClick={query.reload}>
          Try again
        </button>
      </Alert>
    );
  }
  return (
    <div class="stack" aria-busy={query.busy}>
      {query.data === undefined ? <p class="loading">Loading…</p> : children(query.data)}
    </div>
  );
}
