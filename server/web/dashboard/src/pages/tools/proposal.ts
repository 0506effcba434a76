// From a recommendation to the request that schedules it.
import type { StartRolloutRequest } from "../../api/rollouts";
import { splitNames } from "../../text/names";
import { browserZone } from "../../text/times";

/** Tools to remove, and the hosts that can do without them. */
export interface Proposal {
  tools: string[];
  hosts: string;
}

/** The form's fields. */
export interface Draft {
  /** A list in force; empty for a new one, which has `name` and `hosts`. */
  list: string;
  name: string;
  hosts: string;
  tools: string;
  steps: string;
  at: string;
  window: string;
  force: boolean;
}

export function draftOf(proposal: Proposal, daysOfEvidence: number, taken: string[]): Draft {
  let name = "unused";
  for (let number = 2; taken.includes(name); ++number) name = `unused-${number}`;
  // Less than a week of evidence may have missed a weekly job.
  const observe = daysOfEvidence <= 7 ? "7d" : "24h";
  return {
    list: "",
    name,
    hosts: proposal.hosts,
    tools: proposal.tools.join(", "),
    steps: `observe:${observe}, 5%:4h, 25%:24h, 100%`,
    at: "",
    window: "",
    force: false,
  };
}

/** Throws if a new list has a name that is taken, since that would retarget the list of that name. */
export function requestOf(draft: Draft, taken: string[]): StartRolloutRequest {
  const name = draft.name.trim();
  if (draft.list === "" && taken.includes(name)) {
    throw new Error(`There is a list ${name} already. Choose it under List, or use another name.`);
  }
  const target = draft.list === "" ? { name, hosts: draft.hosts } : { name: draft.list };
  return {
    patch: { ...target, alsoRemove: splitNames(draft.tools) },
    plan: { at: draft.at, tz: browserZone, window: draft.window, steps: splitNames(draft.steps) },
    force: draft.force,
  };
}
