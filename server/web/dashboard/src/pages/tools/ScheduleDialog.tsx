import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../api/client";
import type { ToolList } from "../../api/lists";
import type { RolloutStatus } from "../../api/rollouts";
import { useAction } from "../../state/action";
import { go, linkTo } from "../../state/route";
import { browserZone } from "../../text/times";
import { Alert } from "../../ui/Alert";
import { Dialog } from "../../ui/Dialog";
import { Diff } from "../../ui/Diff";
import { Timetable } from "../rollouts/Timetable";
import { type Draft, draftOf, type Proposal, requestOf } from "./proposal";

interface Props {
  proposal: Proposal;
  daysOfEvidence: number;
  lists: ToolList[];
  /** The lists that rollouts are about to make. */
  coming: string[];
  onClose: () => void;
}

/** Nothing is stored until the operator has seen a dry run of exactly these fields. */
export function ScheduleDialog(props: Props): JSX.Element {
  const { proposal, daysOfEvidence, lists, coming, onClose } = props;
  const taken = [...lists.map((list) => list.name), ...coming];
  const [draft, setDraft] = useState(() => draftOf(proposal, daysOfEvidence, taken));
  const [dryRun, setDryRun] = useState<{ of: Draft; status: RolloutStatus }>();
  const preview = dryRun?.of === draft ? dryRun.status : undefined;
  const action = useAction();

  const submit = async (): Promise<void> => {
    const request = { ...requestOf(draft, taken), dryRun: preview === undefined };
    const { status } = await call("StartRollout", request);
    if (request.dryRun) setDryRun({ of: draft, status });
    else go(linkTo("rollouts"));
  };
  const field = (
    key: Exclude<keyof Draft, "force">,
    label: string,
    more: { placeholder?: string; type?: string; required?: boolean } = {},
  ): JSX.Element => (
    <label>
      {label}
      <input
        {...more}
        value={draft[key]}
        spellcheck={false}
        onInput={({ currentTarget }) => setDraft({ ...draft, [key]: currentTarget.value })}
      />
    </label>
  );

  return (
    <Dialog
      title="Schedule a rollout"
      submitLabel={preview ? "Schedule" : "Preview"}
      onSubmit={() => action.run(submit)}
      onClose={onClose}
    >
      {field("tools", "Tools to remove", { required: true })}
      <div class="fields">
        <label>
          List
          <select
            value={draft.list}
            onChange={({ currentTarget }) => setDraft({ ...draft, list: currentTarget.value })}
          >
            <option value="">A new list</option>
            {lists.map(({ name, hosts }) => (
              <option key={name} value={name}>
                {name} ({hosts || "every host"})
              </option>
            ))}
          </select>
        </label>
        {draft.list === "" && field("name", "Name", { required: true })}
        {draft.list === "" && field("hosts", "Hosts", { placeholder: "Every host" })}
      </div>
      {field("steps", "Steps")}
      <div class="fields">
        {field("at", `Start in ${browserZone}; empty for now`, { type: "datetime-local" })}
        {field("window", "Begin steps only within", { placeholder: "Mon-Thu 09:00-16:00" })}
      </div>
      <Alert text={action.error} />
      {(draft.force || action.error.includes("--force")) && (
        <label class="check">
          <input
            type="checkbox"
            checked={draft.force}
            onChange={() => setDraft({ ...draft, force: !draft.force })}
          />
          Force: remove them although hosts have called them
        </label>
      )}
      {preview && <Diff lines={preview.change} />}
      {preview && <Timetable status={preview} />}
    </Dialog>
  );
}
