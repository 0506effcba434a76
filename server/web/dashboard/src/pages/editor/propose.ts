// From a draft to the change that it makes to the fleet as it is now.
import { call } from "../../api/client";
import type { RolloutPlan } from "../../protos";
import { isFinished } from "../rollouts/states";
import { type Change, directChange, rolloutChange } from "./change";
import { type Delivery, type Draft, patchOf, planOf } from "./draft";

/** Rejects if a new list's name is taken, or if the list that was edited is gone. */
export async function propose(
  draft: Draft,
  delivery: Delivery,
  plan?: RolloutPlan,
): Promise<Change> {
  const name = draft.name.trim();
  const [{ lists, fields }, { rollouts }] = await Promise.all([
    call("ListLists", {}),
    call("ListRollouts", { finished: 1 }),
  ]);
  const inForce = lists.find(({ revision }) => revision.list.name === name)?.revision.list;
  // Autopilot's rollout gives way to a person's change.
  const ahead = rollouts
    .map(({ rollout }) => rollout)
    .filter((each) => each.list === name && !isFinished(each) && !each.byAutopilot);
  const planned = ahead.at(-1)?.after ?? inForce;
  if (planned && !draft.base) {
    throw new Error(`There is a list ${name} already. Edit that, or use another name.`);
  }
  if (draft.base && !planned) throw new Error(`The list ${name} no longer exists.`);

  const patch = patchOf(fields, draft, delivery.atOnce ? inForce : planned);
  return delivery.atOnce
    ? directChange("Save", inForce?.revision ?? 0, (options) => call("SetList", { patch, options }))
    : rolloutChange({ patch, plan: planOf(delivery, plan), steps: delivery.steps });
}
