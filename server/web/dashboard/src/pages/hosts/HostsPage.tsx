import type { JSX } from "preact";
import type { SummarizeHostsResponse } from "../../protos";
import { useRights } from "../../state/caller";
import { useQuery } from "../../state/query";
import { linkWith, useRoute } from "../../state/route";
import { thousands } from "../../text/numbers";
import { ChoiceFilter, HostsFilter, TextFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Tile } from "../../ui/Tile";
import { AddHosts, NoHosts } from "./FirstSteps";
import { HostPage } from "./HostPage";
import { HostTable } from "./HostTable";

const PAGE_SIZE = 100;
const FIRST_PAGE = { start: "" };

/** Counts of the hosts that pass the other filters. Each is also a filter. */
function Summary({
  summary,
  only,
}: {
  summary: SummarizeHostsResponse;
  only: string;
}): JSX.Element {
  const tiles = [
    ["connected", "Connected", summary.connected, "Reporting now", "net"],
    ["away", "Away", summary.away, "Not connected now", "spend"],
    ["drifted", "Drifted", summary.drifted, "Not running their latest config", "warn"],
    ["errors", "With errors", summary.withErrors, "See the Error column", "bad"],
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

function Fleet(): JSX.Element {
  const { hosts = "", name = "", only = "", start = "", all = "" } = useRoute().params;
  const { isAdmin } = useRights();
  const filter = { hosts, nameContains: name, only, all: all !== "" };
  const query = useQuery("ListHosts", { ...filter, pageSize: PAGE_SIZE, pageToken: start });
  return (
    <Page
      title="Hosts"
      note="The machines that run an agent. Click a count to filter by it."
      controls={
        <>
          <TextFilter label="Name" param="name" also={FIRST_PAGE} placeholder="Part of a name" />
          <HostsFilter also={FIRST_PAGE} />
          <ChoiceFilter
            label="Gone and revoked"
            value={all}
            choices={[
              ["", "Hidden"],
              ["yes", "Shown"],
            ]}
            paramsFor={(choice) => ({ ...FIRST_PAGE, all: choice })}
          />
          {isAdmin && <AddHosts />}
        </>
      }
    >
      <Loaded query={query}>
        {(page) => (
          <>
            <Summary summary={page.summary} only={only} />
            {page.totalSize > 0 ? (
              <HostTable page={page} filter={filter} />
            ) : (
              <NoHosts isFiltered={Boolean(hosts || name || only)} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function HostsPage(): JSX.Element {
  const { host } = useRoute().params;
  return host ? <HostPage key={host} name={host} /> : <Fleet />;
}
