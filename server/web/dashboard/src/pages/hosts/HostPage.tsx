import type { JSX } from "preact";
import type { ListVerdict } from "../../api/hosts";
import { useQuery } from "../../state/query";
import { linkTo, linkWith } from "../../state/route";
import { counted, thousands } from "../../text/numbers";
import { localTime } from "../../text/times";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Facts } from "../../ui/Facts";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Prose } from "../../ui/Prose";
import { type Column, Table } from "../../ui/Table";
import { configCell, errorCell, labelsCell, stateCell } from "./cells";

function effectOf({ applies, observed }: ListVerdict): JSX.Element {
  if (!applies) return <Badge tone="plain" text="none" />;
  return observed ? (
    <Badge tone="projected" text="observed" />
  ) : (
    <Badge tone="good" text="enforced" />
  );
}

const VERDICTS: Column<ListVerdict>[] = [
  {
    heading: "List",
    cell: ({ name, revision }) => (
      <a href={linkTo("lists", { list: name })}>
        {name}@{revision}
      </a>
    ),
  },
  { heading: "Effect", cell: effectOf },
  { heading: "Why", cell: ({ reason }) => <Prose text={reason} /> },
];

export function HostPage({ name }: { name: string }): JSX.Element {
  const query = useQuery("GetHost", { host: name }, 15);
  return (
    <Page title={name} note={<a href={linkWith({ host: "" })}>Back to the hosts</a>}>
      <Loaded query={query}>
        {({ host, lists }) => (
          <div class="halves">
            <Card title="Status">
              <Facts
                facts={{
                  State: stateCell(host),
                  Error: errorCell(host),
                  Labels: labelsCell(host),
                  Config: configCell(host),
                  Wanted: <code>{host.wantedConfig}</code>,
                  Running: <code>{host.runningConfig || "none"}</code>,
                  Agent: host.agentVersion,
                  "Last seen": localTime(host.lastSeenTime),
                  Joined: localTime(host.enrollTime),
                  "Cloned from": host.clonedFrom,
                  "Batches to deliver": thousands(host.backlog),
                  "Bound to an edit": counted(host.boundConversations, "conversation"),
                }}
              />
            </Card>
            <Card title="Lists" note="Which apply to this host, and why.">
              <Table
                label="Lists"
                columns={VERDICTS}
                rows={lists}
                rowKey={({ name, revision }) => `${name}@${revision}`}
              />
            </Card>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
