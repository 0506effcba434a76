import type { JSX } from "preact";
import type { UsageAnswer, UsageQuery } from "../../api/usage";
import { useQuery } from "../../state/query";
import { type Params, useRoute } from "../../state/route";
import { counted } from "../../text/numbers";
import { writtenTime } from "../../text/times";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Breakdown } from "./Breakdown";
import { Caveats } from "./Caveats";
import { Charts } from "./Charts";
import { Headline } from "./Headline";
import { DEFAULT_WINDOW, WindowControls } from "./WindowControls";

function queryOf({ window, from, to, tz, hosts }: Params): UsageQuery {
  return from ? { from, to, tz, hosts } : { window: window ?? DEFAULT_WINDOW, tz, hosts };
}

function scopeOf({ from, to, tz, hosts }: UsageAnswer): string {
  const period = `${writtenTime(from, "full")} to ${writtenTime(to, "full")}`;
  return `${period} ${tz} · ${counted(hosts, "host")}`;
}

function NoRequests({ filtered }: { filtered: boolean }): JSX.Element {
  if (filtered) {
    return (
      <Empty
        title="No requests match"
        advice="Choose a longer window, or clear the Hosts filter. The Hosts page shows each host's labels."
      />
    );
  }
  return (
    <Empty
      title="No requests yet"
      advice="Start a coding agent through secateur, and its spend shows here within a minute. If there should be some already, `secateur doctor` on that host says why not."
      command="secateur run -- claude"
    />
  );
}

export function SavingsPage(): JSX.Element {
  const { params } = useRoute();
  const query = queryOf(params);
  const group = params.group ?? "model";
  const overTime = useQuery("GetUsage", { query });
  const grouped = useQuery("GetUsage", { query: { ...query, group } });
  const rollouts = useQuery("ListRollouts", { finished: 30 });
  return (
    <Page
      title="Savings"
      note={overTime.data ? scopeOf(overTime.data.answer) : "What pruning saved, beside spend."}
      controls={<WindowControls />}
    >
      <Loaded query={overTime}>
        {({ answer }) =>
          answer.totals.requests === 0 ? (
            <>
              <NoRequests filtered={Boolean(params.hosts || params.window || params.from)} />
              {answer.lateHosts + answer.notes.length > 0 && <Caveats answer={answer} />}
            </>
          ) : (
            <>
              <Headline totals={answer.totals} />
              <Charts answer={answer} rollouts={rollouts} />
              <Caveats answer={answer} />
              <Breakdown group={group} query={grouped} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
