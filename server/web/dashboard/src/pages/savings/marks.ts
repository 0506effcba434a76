// Where rollouts stand on the time axis.
import type { RolloutStatus, UsageAnswer } from "../../protos";

export interface Mark {
  status: RolloutStatus;
  /** In buckets: the middle of the first is 0. */
  position: number;
}

/** A mark for each rollout whose first step lies in the window, from left to right. */
export function marksOf({ buckets, to }: UsageAnswer, rollouts: RolloutStatus[]): Mark[] {
  const edges = [...buckets.map(({ start = "" }) => start), to].map((time) => Date.parse(time));
  const marks = rollouts.flatMap((status) => {
    const time = Date.parse(status.rollout.stepTimes[0] ?? "");
    const next = edges.findIndex((edge) => edge > time);
    const [start, end] = [edges[next - 1], edges[next]];
    if (start === undefined || end === undefined) return [];
    return [{ status, position: next - 1.5 + (time - start) / (end - start) }];
  });
  return marks.sort((a, b) => a.position - b.position);
}
