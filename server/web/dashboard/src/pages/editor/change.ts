// A change to a list: first tried, then made. Each way of making one is a `Change`.
import { call, type RequestOf } from "../../api/client";
import type { ListChange, Review, RolloutStatus, ToolList } from "../../protos";

/** What the server says that a change would do. */
export interface Preview {
  before?: ToolList;
  after?: ToolList;
  lines: string[];
  review?: Review;
  /** Of a change that is made at once. */
  direct?: ListChange;
  rollout?: RolloutStatus;
}

export interface Change {
  /** On the button that makes it. */
  verb: string;
  preview: () => Promise<Preview>;
  /** Rejects if the list is no longer as it was in `seen`. */
  make: (seen: Preview, force: boolean) => Promise<unknown>;
}

type Options = RequestOf<"SetList">["options"];

/** `expectedRevision` is the one in force that the operator has seen, or 0 if there was none. */
export function directChange(
  verb: string,
  expectedRevision: number,
  send: (options: Options) => Promise<{ change: ListChange }>,
): Change {
  return {
    verb,
    async preview() {
      const { change } = await send({ expectedRevision, dryRun: true });
      return { ...change, direct: change };
    },
    make: (_, force) => send({ expectedRevision, force }),
  };
}

export function rolloutChange(request: RequestOf<"StartRollout">): Change {
  return {
    verb: "Schedule",
    async preview() {
      const { status, review } = await call("StartRollout", { ...request, dryRun: true });
      const { before, after } = status.rollout;
      return { before, after, lines: status.change, review, rollout: status };
    },
    make: (seen, force) =>
      call("StartRollout", { ...request, force, expectedVersion: seen.rollout?.version }),
  };
}
