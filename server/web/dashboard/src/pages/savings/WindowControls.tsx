import type { JSX } from "preact";
import { type Params, useRoute } from "../../state/route";
import { browserZone } from "../../text/times";
import { ChoiceFilter, DateFilter, HostsFilter } from "../../ui/Filters";
import { DEFAULT_WINDOW } from "./figures";

const WINDOWS: [string, string][] = [
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["90d", "Last 90 days"],
  ["month", "This month"],
  ["last-month", "Last month"],
  ["dates", "Between dates"],
];

function windowParams(window: string): Params {
  if (window !== "dates") return { window, from: "", to: "" };
  const weekAgo = new Date(Date.now() - 7 * 86_400_000);
  return { window: "", from: weekAgo.toISOString().slice(0, 10), to: "" };
}

export function WindowControls(): JSX.Element {
  const { window = DEFAULT_WINDOW, from, tz = "UTC", labels = "" } = useRoute().params;
  return (
    <>
      <ChoiceFilter
        label="Window"
        value={from ? "dates" : window}
        choices={WINDOWS}
        paramsFor={windowParams}
      />
      {from && <DateFilter label="From" param="from" required />}
      {from && <DateFilter label="To" param="to" />}
      <ChoiceFilter
        label="Time zone"
        value={tz}
        choices={["UTC", browserZone].map((zone) => [zone, zone])}
        paramsFor={(zone) => ({ tz: zone })}
      />
      <HostsFilter />
      <ChoiceFilter
        label="Host labels"
        value={labels}
        choices={[
          ["", "As they were"],
          ["now", "As they are now"],
        ]}
        paramsFor={(choice) => ({ labels: choice })}
      />
    </>
  );
}
