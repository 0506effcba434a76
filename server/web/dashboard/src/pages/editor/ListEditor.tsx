import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../../api/client";
import type { ListListsResponse, RolloutPlan, ToolList } from "../../protos";
import { useAction } from "../../state/action";
import { go, linkTo } from "../../state/route";
import { Dialog } from "../../ui/Dialog";
import { Select } from "../../ui/Fields";
import type { Change, Preview } from "./change";
import { deliveryOf, draftOf, type Patch } from "./draft";
import { DeliveryFields, ListFields } from "./ListFields";
import { OwnedByFile } from "./OwnedByFile";
import { PreviewDialog } from "./PreviewDialog";
import { propose } from "./propose";

interface Props {
  /** The list to edit, if there is one of that name, and what to propose for it. */
  seed: Patch;
  plan?: RolloutPlan;
  /** Lets the operator put the proposal into another list. */
  offersLists?: boolean;
  onClose: () => void;
}

function listsOf({ lists, inRollout }: ListListsResponse): ToolList[] {
  const coming = inRollout.flatMap(({ list, isNew }) => (list && isNew ? [list] : []));
  return [...lists.map(({ revision }) => revision.list), ...coming];
}

function Editor({
  fleet,
  seed,
  plan,
  offersLists,
  onClose,
}: Props & { fleet: ListListsResponse }): JSX.Element {
  const { fields } = fleet;
  const lists = listsOf(fleet);
  const draftFor = (name?: string) =>
    draftOf(
      fields,
      lists.find((list) => list.name === name),
      seed,
    );
  const [draft, setDraft] = useState(() => draftFor(seed.name));
  const [delivery, setDelivery] = useState(() => deliveryOf(plan));
  const [tried, setTried] = useState<{ change: Change; preview: Preview }>();
  const action = useAction();
  const inForce = fleet.lists.find(
    ({ revision }) => revision.list.name === draft.base?.name,
  )?.revision;
  const name = draft.name.trim();

  const tryIt = async (): Promise<void> => {
    const change = await propose(draft, delivery, plan);
    setTried({ change, preview: await change.preview() });
  };
  const onMade = (): void => {
    onClose();
    go(delivery.atOnce ? linkTo("lists", { list: name }) : linkTo("rollouts"));
  };

  if (tried)
    return (
      <PreviewDialog
        name={name}
        {...tried}
        onBack={() => setTried(undefined)}
        onMade={onMade}
        onClose={onClose}
      />
    );
  return (
    <Dialog
      title={offersLists ? "Cut tools" : draft.base ? `Edit ${name}` : "New list"}
      action={action}
      onSubmit={() => action.run(tryIt)}
      onClose={onClose}
      buttons={
        <button type="submit" class="primary">
          Preview
        </button>
      }
    >
      <OwnedByFile revision={inForce} />
      {offersLists && (
        <Select
          label="List"
          value={draft.base?.name ?? ""}
          choices={[
            ["", "A new list"],
            ...lists.map((list): [string, string] => [list.name, list.name]),
          ]}
          onChange={(chosen) => setDraft(draftFor(chosen))}
        />
      )}
      <ListFields key={draft.base?.name} fields={fields} draft={draft} onChange={setDraft} />
      <DeliveryFields delivery={delivery} onChange={setDelivery} />
    </Dialog>
  );
}

/** Creates or edits a list. Its fields start from the list as it is when the dialog opens. */
export function ListEditor(props: Props): JSX.Element | null {
  const [fleet, setFleet] = useState<ListListsResponse>();
  const action = useAction();
  useEffect(() => action.run(() => call("ListLists", {}).then(setFleet)), []);
  if (fleet) return <Editor {...props} fleet={fleet} />;
  return (
    <Dialog title="Reading the lists…" action={action} onClose={props.onClose}>
      {null}
    </Dialog>
  );
}
