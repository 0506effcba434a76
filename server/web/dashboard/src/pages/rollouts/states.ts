import type { Rollout, RolloutState } from "../../protos";
import type { Tone } from "../../ui/Badge";
import { isObserved } from "../editor/draft";

interface StateWords {
  text: string;
  tone: Tone;
}

const STATES: Record<RolloutState, StateWords> = {
  ROLLOUT_STATE_UNSPECIFIED: { text: "Unknown", tone: "plain" },
  ROLLOUT_STATE_QUEUED: { text: "Queued", tone: "plain" },
  ROLLOUT_STATE_SCHEDULED: { text: "Scheduled", tone: "info" },
  ROLLOUT_STATE_RUNNING: { text: "Running", tone: "info" },
  ROLLOUT_STATE_DONE: { text: "Done", tone: "good" },
  ROLLOUT_STATE_ROLLED_BACK: { text: "Rolled back", tone: "bad" },
  ROLLOUT_STATE_CANCELLED: { text: "Cancelled", tone: "plain" },
};

export function isFinished({ state }: Rollout): boolean {
  return /_(DONE|ROLLED_BACK|CANCELLED)$/.test(state);
}

export function stateOf(rollout: Rollout): StateWords {
  return rollout.paused ? { text: "Paused", tone: "warn" } : STATES[rollout.state];
}

/** Lest "Done" be taken to mean that tools are cut. */
export function observedNote({ after }: Rollout): string | false {
  return isObserved(after) && "The list is observed, so nothing is cut.";
}
