import type { JSX } from "preact";
import type { RequestOf } from "../../api/client";
import type { Host, ListHostsResponse } from "../../protos";
import { useRights } from "../../state/caller";
import { linkWith } from "../../state/route";
import { counted } from "../../text/numbers";
import { ago } from "../../text/times";
import { Card } from "../../ui/Card";
import { Detail } from "../../ui/Detail";
import { Opener } from "../../ui/Opener";
import { type Column, Table } from "../../ui/Table";
import { configCell, errorCell, isConnected, labelsCell, stateCell } from "./cells";
import { LabelDialog } from "./LabelDialog";

const COLUMNS: Column<Host>[] = [
  { heading: "Host", cell: ({ name }) => <a href={linkWith({ host: name })}>{name}</a> },
  {
    heading: "State",
    cell: (host) => (
      <Detail
        notes={[
          !isConnected(host) && ago(host.lastSeenTime),
          host.backlog > 0 && `${counted(host.backlog, "report")} to send`,
        ]}
      >
        {stateCell(host)}
      </Detail>
    ),
  },
  { heading: "Labels", cell: labelsCell },
  { heading: "Config", cell: configCell },
  { heading: "Agent", cell: (host) => host.agentVersion },
  { heading: "Error", cell: errorCell },
];

interface Props {
  page: ListHostsResponse;
  filter: RequestOf<"ListHosts">;
}

export function HostTable({ page, filter }: Props): JSX.Element {
  const { hosts, totalSize, previousPageToken, nextPageToken } = page;
  const { mayOperate } = useRights();
  return (
    <Card
      title={counted(totalSize, "host")}
      note={
        hosts.length > 0 &&
        hosts.length < totalSize &&
        `Showing ${hosts[0]?.name} to ${hosts.at(-1)?.name}`
      }
      actions={
        <>
          {mayOperate && (
            <Opener
              label="Label them…"
              dialog={(close) => <LabelDialog target={{ filter }} onClose={close} />}
            />
          )}
          {previousPageToken !== undefined && (
            <a class="button" href={linkWith({ start: previousPageToken })}>
              Previous
            </a>
          )}
          {nextPageToken && (
            <a class="button" href={linkWith({ start: nextPageToken })}>
              Next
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
