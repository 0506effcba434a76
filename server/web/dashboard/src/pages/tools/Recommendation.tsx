import type { JSX } from "preact";
import type { ToolReport } from "../../api/tools";
import { counted, dollars, projectedDollars } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { Chips } from "../../ui/Chips";

interface Props {
  report: ToolReport;
  /** Absent for a viewer. */
  onSchedule?: () => void;
}

export function Recommendation({ report, onSchedule }: Props): JSX.Element {
  const { remove, monthlyMicros, equivalentMonthlyMicros: flat } = report;
  const evidence = `From ${counted(report.days, "day")} of evidence on ${counted(report.hosts, "host")}.`;
  if (remove.length === 0) {
    return (
      <Card title="Nothing to recommend" note={evidence}>
        <p>
          Each tool is in use, cut already, or too seldom seen to judge. Look again in a few days.
        </p>
      </Card>
    );
  }
  return (
    <Card
      title="Recommended cut"
      note={evidence}
      actions={
        onSchedule && (
          <button type="button" class="primary" onClick={onSchedule}>
            Schedule a rollout…
          </button>
        )
      }
    >
      <p>
        <strong class="prospect">{projectedDollars(monthlyMicros)} a month</strong> is projected for
        removing these, which were never called.
        {flat > 0 &&
          ` Subscriptions carry another ${dollars(flat)} at list price, which nobody pays.`}
      </p>
      <Chips names={remove} />
    </Card>
  );
}
