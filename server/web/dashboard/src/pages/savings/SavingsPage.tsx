import type { JSX } from "preact";
import type { UsageAnswer } from "../../protos";
import { useRights } from "../../state/caller";
import { useRoute } from "../../state/route";
import { counted } from "../../text/numbers";
import { writtenTime } from "../../text/times";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { NoTraffic } from "../hosts/FirstSteps";
import { Breakdown } from "./Breakdown";
import { Caveats } from "./Caveats";
import { Charts, PrefetchRollouts } from "./Charts";
import { type Figures, isUnpriced, useFigures } from "./figures";
import { Headline } from "./Headline";
import { Levers } from "./Levers";
import { Waste } from "./Waste";
import { WindowControls } from "./WindowControls";

function scopeOf({ from, to, tz, hosts }: UsageAnswer): string {
  const period = `${writtenTime(from, "full")} to ${writtenTime(to, "full")}`;
  return `${period} ${tz} · ${counted(hosts, "host")}`;
}

function Report({ overTime, grouped, levers, causes, wasteFixes }: Figures): JSX.Element {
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
      {hasDollars && <Charts answer={overTime} />}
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
  const { seesFleet } = useRights();
  return (
    <Page
      title="Savings"
      note={query.data ? scopeOf(query.data.overTime) : "What was saved, beside spend."}
      controls={<WindowControls />}
    >
      {seesFleet && <PrefetchRollouts />}
      <Loaded query={query}>{(figures) => <Report {...figures} />}</Loaded>
    </Page>
  );
}
