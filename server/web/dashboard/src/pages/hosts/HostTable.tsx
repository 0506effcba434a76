import type { JSX } from "preact";
import type { Host, HostPage } from "../../api/hosts";
import { linkWith, useRoute } from "../../state/route";
import { counted, thousands } from "../../text/numbers";
import { ago } from "../../text/times";
import { Card } from "../../ui/Card";
import { type Column, Table } from "../../ui/Table";
import { configCell, errorCell, labelsCell, stateCell } from "./cells";

const COLUMNS: Column<Host>[] = [
  { heading: "Host", cell: ({ name }) => <a href={linkWith({ host: name })}>{name}</a> },
  { heading: "State", cell: stateCell },
  { heading: "Labels", cell: labelsCell },
  { heading: "Config", cell: configCell },
  { heading: "Agent", cell: (host) => host.agentVersion },
  { heading: "Last seen", cell: (host) => ago(host.lastSeenTime) },
  { heading: "Backlog", numeric: true, cell: (host) => thousands(host.backlog) },
  { heading: "Error", cell: errorCell },
];

export function HostTable({ page }: { page: HostPage }): JSX.Element {
  const { hosts, totalSize, nextPageToken } = page;
  const { start } = useRoute().params;
  return (
    <Card
      title={counted(totalSize, "host")}
      note={hosts.length < totalSize && `Showing ${hosts[0]?.name} to ${hosts.at(-1)?.name}`}
      actions={
        <>
          {start && (
            <a class="button" href={linkWith({ start: "" })}>
              First page
            </a>
          )}
          {nextPageToken && (
            <a class="button" href={linkWith({ start: nextPageToken })}>
              Next page
            </a>
          )}
        </>
      }
    >
      <Table
        label="Hosts"
        columns={COLUMNS}
        rows={hosts}
        rowKey={({ id }) => id}
        first={Infinity}
      />
    </Card>
  );
}
