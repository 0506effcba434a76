import type { JSX } from "preact";
import type { HostSummary } from "../../api/hosts";
import { useQuery } from "../../state/query";
import { linkWith, useRoute } from "../../state/route";
import { thousands } from "../../text/numbers";
import { Empty } from "../../ui/Empty";
import { HostsFilter, TextFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Tile } from "../../ui/Tile";
import { HostPage } from "./HostPage";
import { HostTable } from "./HostTable";

const PAGE_SIZE = 100;
const REFRESH_SECONDS = 15;
const FIRST_PAGE = { start: "" };

/** Counts over the whole fleet. Each is also a filter. */
function Summary({ summary, only }: { summary: HostSummary; only: string }): JSX.Element {
  const tiles = [
    ["connected", "Connected", summary.connected, "Reporting now", "net"],
    ["away", "Away", summary.away, "Their figures come later", "spend"],
    ["drifted", "Drifted", summary.drifted, "Not on the config they were sent", "warn"],
    ["errors", "With errors", summary.withErrors, "Someone should look", "bad"],
  ] as const;
  return (
    <div class="tiles">
      {tiles.map(([filter, name, count, note, kind]) => (
        <a
          key={filter}
          href={linkWith({ ...FIRST_PAGE, only: filter === only ? "" : filter })}
          aria-current={filter === only}
        >
          <Tile name={name} figure={thousands(count)} note={note} kind={count > 0 ? kind : ""} />
        </a>
      ))}
    </div>
  );
}

function NoHosts({ filtered }: { filtered: boolean }): JSX.Element {
  if (filtered) return <Empty title="No host matches" advice="Clear a filter to see more." />;
  return (
    <Empty
      title="No hosts yet"
      advice="Make a join token, and start an agent with it on each host:"
      command={
        "secateur tokens create --label env=dev\nsecateur agent --join SERVER:7430 --token TOKEN"
      }
    />
  );
}

function Fleet(): JSX.Element {
  const { hosts = "", name = "", only = "", start = "" } = useRoute().params;
  const summary = useQuery("SummarizeHosts", {}, REFRESH_SECONDS);
  const request = { hosts, nameContains: name, only, pageSize: PAGE_SIZE, pageToken: start };
  const page = useQuery("ListHosts", request, REFRESH_SECONDS);
  return (
    <Page
      title="Hosts"
      note="Choose a count to see only those hosts."
      controls={
        <>
          <TextFilter label="Name" param="name" also={FIRST_PAGE} placeholder="Part of a name" />
          <HostsFilter also={FIRST_PAGE} />
        </>
      }
    >
      <Loaded query={summary}>{(data) => <Summary summary={data} only={only} />}</Loaded>
      <Loaded query={page}>
        {(data) =>
          data.hosts.length > 0 ? (
            <HostTable page={data} />
          ) : (
            <NoHosts filtered={Boolean(hosts || name || only || start)} />
          )
        }
      </Loaded>
    </Page>
  );
}

export function HostsPage(): JSX.Element {
  const { host } = useRoute().params;
  return host ? <HostPage key={host} name={host} /> : <Fleet />;
}
