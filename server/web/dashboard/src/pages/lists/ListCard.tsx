import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type {
  ListFieldInfo,
  ListInForce,
  ListInRollout,
  ListListsResponse,
  ToolList,
} from "../../protos";
import { Caller, useRights } from "../../state/caller";
import { linkTo, useRoute } from "../../state/route";
import { counted, thousands } from "../../text/numbers";
import { localTime } from "../../text/times";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Chips } from "../../ui/Chips";
import { Facts } from "../../ui/Facts";
import { Opener } from "../../ui/Opener";
import { entriesOf, isObserved } from "../editor/draft";
import { ListEditor } from "../editor/ListEditor";
import { OwnedByFile } from "../editor/OwnedByFile";
import { RollBackDialog } from "../editor/RollBackDialog";

/** A list that is in force, on its way in, or both. */
export interface Listed {
  list: ToolList;
  hostCount: number;
  inForce?: ListInForce;
  coming?: ListInRollout;
}

export function listedIn({ lists, inRollout }: ListListsResponse): Listed[] {
  const inForce = lists.map((entry) => ({
    list: entry.revision.list,
    hostCount: entry.hostCount,
    inForce: entry,
    coming: inRollout.find(({ list }) => list?.name === entry.revision.list.name),
  }));
  const fresh = inRollout.flatMap((coming) =>
    coming.isNew && coming.list ? [{ list: coming.list, hostCount: coming.hostCount, coming }] : [],
  );
  return [...inForce, ...fresh].sort((a, b) => a.list.name.localeCompare(b.list.name));
}

function Actions({ listed: { list, inForce } }: { listed: Listed }): JSX.Element {
  const { name } = list;
  const { mayOperate } = useRights();
  const isOpen = useRoute().params.list === name;
  return (
    <>
      {mayOperate && (
        <Opener
          label="Edit…"
          name={`Edit ${name}`}
          dialog={(close) => <ListEditor seed={{ name }} onClose={close} />}
        />
      )}
      {mayOperate && inForce && list.revision > 1 && (
        <Opener
          label="Roll back…"
          name={`Roll back ${name}`}
          dialog={(close) => (
            <RollBackDialog name={name} revision={0} inForce={inForce.revision} onClose={close} />
          )}
        />
      )}
      {!isOpen && (
        <a class="button" href={linkTo("lists", { list: name })} aria-label={`History of ${name}`}>
          History
        </a>
      )}
    </>
  );
}

function ModeBadge({ listed: { list, inForce } }: { listed: Listed }): JSX.Element {
  const halt = useContext(Caller)?.halt ?? "HALT_UNSPECIFIED";
  if (halt !== "HALT_UNSPECIFIED") return <Badge tone="bad" text="halted" />;
  if (!inForce) return <Badge tone="info" text="rolling out" />;
  return isObserved(list) ? (
    <Badge tone="projected" text="observed" />
  ) : (
    <Badge tone="good" text="enforced" />
  );
}

export function ListCard({
  listed,
  fields,
}: {
  listed: Listed;
  fields: ListFieldInfo[];
}): JSX.Element {
  const { list, hostCount, inForce, coming } = listed;
  const revision = inForce?.revision;
  const entries = fields.map((field) => {
    const names = entriesOf(list, field);
    return [field.label, names.length > 0 && <Chips names={names} />];
  });
  return (
    <Card
      title={
        <>
          {list.name} <ModeBadge listed={listed} />
        </>
      }
      note={
        revision &&
        `Revision ${list.revision}, by ${revision.author} on ${localTime(revision.createTime)}`
      }
      actions={<Actions listed={listed} />}
    >
      <OwnedByFile revision={revision} />
      {coming && (
        <p class="banner info">
          <a href={linkTo("rollouts")}>Rollout {coming.rollout}</a>, by {coming.author}, is{" "}
          {inForce ? "changing this list" : "bringing this list in"}. The new revision is{" "}
          {isObserved(coming.list) ? "in force" : "enforced"} on {thousands(coming.enforcingHosts)}{" "}
          of {counted(coming.hostCount, "host")} so far.
        </p>
      )}
      <Facts
        facts={{
          Hosts: (
            <>
              <a href={linkTo("hosts", { hosts: list.hosts })}>{counted(hostCount, "host")}</a>{" "}
              {list.hosts && <code>{list.hosts}</code>}
            </>
          ),
          ...Object.fromEntries(entries),
        }}
      />
    </Card>
  );
}
