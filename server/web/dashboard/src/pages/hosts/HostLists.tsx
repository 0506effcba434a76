// What a host really runs, beside what it should.
import type { JSX } from "preact";
import type { GetHostResponse, ListVerdict } from "../../protos";
import { useRights } from "../../state/caller";
import { linkTo } from "../../state/route";
import { localTime } from "../../text/times";
import { Notice } from "../../ui/Alert";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Prose } from "../../ui/Prose";
import { type Column, Table } from "../../ui/Table";
import { isConnected, isHaltedLocally } from "./cells";

interface Effect {
  revision: number;
  observed: boolean;
}

interface Row {
  name: string;
  /** Missing if it is not known. */
  runs?: Effect[];
  verdicts: ListVerdict[];
}

function rowsOf({ host, lists, running }: GetHostResponse): Row[] {
  const isHalted = isHaltedLocally(host) || running?.halt !== "HALT_UNSPECIFIED";
  const names = new Set([...lists, ...(running?.lists ?? [])].map(({ name }) => name));
  return [...names].sort().map((name) => ({
    name,
    runs: running?.lists
      .filter((list) => list.name === name)
      .map(({ revision, observed }) => ({ revision, observed: observed || isHalted })),
    verdicts: lists.filter((list) => list.name === name),
  }));
}

function effectsCell(effects?: Effect[]): JSX.Element {
  if (effects === undefined) return <Badge tone="warn" text="not known" />;
  if (effects.length === 0) return <Badge tone="plain" text="none" />;
  return (
    <div class="row close">
      {effects.map(({ revision, observed }) => (
        <Badge
          key={revision}
          tone={observed ? "projected" : "good"}
          text={`${observed ? "observes" : "enforces"} revision ${revision}`}
        />
      ))}
    </div>
  );
}

function standingOf({ host, running }: GetHostResponse): string[] {
  const lines = [
    host.state === "HOST_STATE_REVOKED"
      ? "It is revoked, so no change or halt reaches it. If its agent is still running, it uses the lists that it last had."
      : !isConnected(host) &&
        `It was last seen on ${localTime(host.lastSeenTime)}, and gets any changes when it reconnects.`,
    running === undefined &&
      "It does not have its latest config, and has not reported which lists it runs. Run `secateur status` on it to see.",
    isHaltedLocally(host) && "It is halted locally, so its lists are only observed.",
  ];
  return lines.filter((line) => line !== false);
}

export function HostLists({ answer }: { answer: GetHostResponse }): JSX.Element {
  const { seesFleet } = useRights();
  const rows = rowsOf(answer);
  const columns: Column<Row>[] = [
    {
      heading: "List",
      cell: ({ name }) => (seesFleet ? <a href={linkTo("lists", { list: name })}>{name}</a> : name),
    },
    {
      heading: isConnected(answer.host) ? "Runs" : "Last ran",
      cell: ({ runs }) => effectsCell(runs),
    },
    {
      heading: "Should run",
      cell: ({ verdicts }) => effectsCell(verdicts.filter(({ applies }) => applies)),
    },
    {
      heading: "Why",
      cell: ({ verdicts }) =>
        verdicts.map(({ revision, reason }) => (
          <p key={revision}>
            {verdicts.length > 1 && `Revision ${revision}: `}
            <Prose text={reason} />
          </p>
        )),
    },
  ];
  return (
    <Card title="The fleet's lists" note="What this host runs, beside what it should run.">
      {standingOf(answer).map((line) => (
        <Notice key={line} text={line} />
      ))}
      {rows.length > 0 ? (
        <Table label="Lists" columns={columns} rows={rows} rowKey={({ name }) => name} />
      ) : (
        <p>None applies to this host.</p>
      )}
    </Card>
  );
}
