import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type { RolloutStatus, UsageAnswer } from "../../protos";
import { Caller } from "../../state/caller";
import { useQuery } from "../../state/query";
import { useRoute } from "../../state/route";
import { counted } from "../../text/numbers";
import { writtenTime } from "../../text/times";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { NoTraffic } from "../hosts/FirstSteps";
import { isUnpriced } from "./amounts";
import { Breakdown } from "./Breakdown";
import { Caveats } from "./Caveats";
import { Charts } from "./Charts";
import { type Figures, useFigures } from "./figures";
import { Headline } from "./Headline";
import { Levers } from "./Levers";
import { Waste } from "./Waste";
import { WindowControls } from "./WindowControls";

function scopeOf({ from, to, tz, hosts }: UsageAnswer): string {
  const period = `${writtenTime(from, "full")} to ${writtenTime(to, "full")}`;
  return `${period} ${tz} · ${counted(hosts, "host")}`;
}

function Report({
  figures,
  rollouts,
}: {
  figures: Figures;
  rollouts?: RolloutStatus[];
}): JSX.Element {
  const { overTime, grouped, levers, causes, wasteFixes } = figures;
  const { totals, lateHosts, notes } = overTime;
  const { window, from } = useRoute().params;
  if (totals.requests === 0 && totals.costMicros === 0) {
    return (
      <>
        <NoTraffic
          title={window || from ? "No requests in this window" : "No requests in the last 30 days"}
        />
        {lateHosts + notes.length > 0 && <Caveats answer={overTime} />}
      </>
    );
  }
  const hasDollars = !isUnpriced(totals);
  return (
    <>
      <Headline totals={totals} />
      {hasDollars && <Charts answer={overTime} rollouts={rollouts} />}
      <Caveats answer={overTime} />
      {hasDollars && (
        <div class="halves">
          <Levers answer={levers} />
          <Waste answer={causes} fixes={wasteFixes} />
        </div>
      )}
      <Breakdown answer={grouped} />
    </>
  );
}

export function SavingsPage(): JSX.Element {
  const query = useFigures();
  // To wait until the caller is known would hold everybody up, and spare a limited viewer one refusal.
  const isLimited = Boolean(useContext(Caller)?.hosts);
  const marks = useQuery("ListRollouts", !isLimited && { finished: 30 }, { refreshSeconds: 60 });
  return (
    <Page
      title="Savings"
      note={query.data ? scopeOf(query.data.overTime) : "What was saved, beside spend."}
      controls={<WindowControls />}
    >
      <Loaded query={{ ...query, busy: query.busy || marks.busy }}>
        {(figures) => <Report figures={figures} rollouts={marks.data?.rollouts} />}
      </Loaded>
    </Page>
  );
}
