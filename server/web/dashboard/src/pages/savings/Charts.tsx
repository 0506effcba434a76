import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { RolloutStatus, UsageAnswer } from "../../protos";
import { linkTo } from "../../state/route";
import { writtenTime } from "../../text/times";
import { Card } from "../../ui/Card";
import { stateOf } from "../rollouts/states";
import { isUnpriced } from "./amounts";
import { Chart } from "./Chart";
import { CsvButton } from "./CsvButton";
import { type Mark, marksOf } from "./marks";
import type { PlotSpec } from "./plot";

function timeStyle(resolution: string): "day" | "month" | "clock" {
  return resolution === "day" || resolution === "month" ? resolution : "clock";
}

function ticksOf({ buckets, resolution }: UsageAnswer): string[] {
  return buckets.map(({ start = "" }) => writtenTime(start, timeStyle(resolution)));
}

function savingsSpec(answer: UsageAnswer, rollouts: RolloutStatus[] = []): PlotSpec {
  const { buckets } = answer;
  return {
    ticks: ticksOf(answer),
    marks: marksOf(answer, rollouts),
    series: [
      { name: "Gross", kind: "gross", micros: buckets.map((each) => each.avoidedMicros) },
      { name: "Net", kind: "net", micros: buckets.map((each) => each.netMicros) },
      {
        name: "Projected",
        kind: "projected",
        micros: buckets.map((each) => each.projectedNetMicros),
      },
    ],
  };
}

function spendSpec(answer: UsageAnswer): PlotSpec {
  const micros = answer.buckets.map((each) => each.costMicros);
  return { ticks: ticksOf(answer), marks: [], series: [{ name: "Spend", kind: "spend", micros }] };
}

function bucketName({ buckets, resolution, to }: UsageAnswer, bucket: number): string {
  const style = timeStyle(resolution);
  const name = writtenTime(buckets[bucket]?.start ?? to, style === "clock" ? "dayAndClock" : style);
  const isOpen = bucket === buckets.length - 1 && Date.parse(to) > Date.now() - 120_000;
  return isOpen ? `${name}, so far` : name;
}

function MarkKey({ marks }: { marks: Mark[] }): JSX.Element | null {
  if (marks.length === 0) return null;
  return (
    <ul class="marks" aria-label="Rollouts on the time axis">
      <li class="muted">Rollouts</li>
      {marks.map(({ status: { rollout, change } }) => (
        <li key={rollout.id}>
          <a href={linkTo("rollouts")} title={change.join("\n")}>
            <span class="mark">{rollout.id}</span> {rollout.list},{" "}
            {stateOf(rollout).text.toLowerCase()}
          </a>
        </li>
      ))}
    </ul>
  );
}

/** Savings and spend, side by side on axes of their own. */
export function Charts({
  answer,
  rollouts,
}: {
  answer: UsageAnswer;
  rollouts?: RolloutStatus[];
}): JSX.Element {
  const savings = useMemo(() => savingsSpec(answer, rollouts), [answer, rollouts]);
  const spend = useMemo(() => spendSpec(answer), [answer]);
  const [pointed, onPoint] = useState<number>();
  const bucket = Math.min(pointed ?? Infinity, answer.buckets.length - 1);
  const counts = answer.buckets[bucket];
  const reading = {
    bucket,
    isUnpriced: counts !== undefined && isUnpriced(counts),
    bucketName: bucketName(answer, bucket),
    onPoint,
  };
  return (
    <div class="charts">
      <Card title={`Savings by ${answer.resolution}`} actions={<CsvButton part="overTime" />}>
        <Chart title="Savings" spec={savings} {...reading} />
        <MarkKey marks={savings.marks} />
      </Card>
      <Card title={`Spend by ${answer.resolution}`}>
        <Chart title="Spend" spec={spend} {...reading} />
        <p class="muted small">Drawn to a different scale from the savings.</p>
      </Card>
    </div>
  );
}
