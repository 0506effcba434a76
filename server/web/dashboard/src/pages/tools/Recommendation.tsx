import type { JSX } from "preact";
import type { ListToolsResponse, Proposal } from "../../protos";
import { useRights } from "../../state/caller";
import { counted, dollars, percent, projectedDollars } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { Chips } from "../../ui/Chips";
import { Facts } from "../../ui/Facts";
import { Opener } from "../../ui/Opener";
import { Prose } from "../../ui/Prose";
import { ListEditor } from "../editor/ListEditor";

function evidenceOf({ days, hosts }: ListToolsResponse): string {
  return `From the reports of ${counted(hosts, "host")} over ${counted(days, "calendar day")}.`;
}

const chips = (names: string[] = []): JSX.Element | false =>
  names.length > 0 && <Chips names={names} />;
const monthly = (micros: number): string | false =>
  micros > 0 && `${projectedDollars(micros)} a month more (a rougher estimate)`;

function ProposalCard({
  proposal,
  report,
}: {
  proposal: Proposal;
  report: ListToolsResponse;
}): JSX.Element {
  const { request, client, monthlyMicros, equivalentMonthlyMicros: flat, reasons } = proposal;
  const { patch = undefined, plan = undefined } = request ?? {};
  const { mayOperate } = useRights();
  const schedule = (
    <Opener
      label="Schedule a rollout…"
      kind="primary"
      dialog={(close) => <ListEditor seed={patch ?? {}} plan={plan} offersLists onClose={close} />}
    />
  );
  return (
    <Card
      title={client ? `Recommended for ${client}` : "Recommended"}
      note={evidenceOf(report)}
      actions={mayOperate && schedule}
    >
      <p>
        {monthlyMicros > 0 && (
          <>
            <strong class="prospect">{projectedDollars(monthlyMicros)} a month</strong> could be
            saved
            {report.billMicros > 0 && `, ${percent(monthlyMicros / report.billMicros)} of the bill`}
            .
          </>
        )}
        {flat > 0 &&
          ` On subscriptions it would be worth ${dollars(flat)} at list price, but lowers no bill.`}
      </p>
      <Facts
        facts={{
          Remove: chips(patch?.alsoRemove),
          Defer: chips(patch?.alsoDefer),
          "Stay deferred": patch?.defer && (chips(patch.defer.names) || "Nothing else"),
          "Compact schemas": monthly(proposal.schemasMonthlyMicros),
          Cache: monthly(proposal.cacheMonthlyMicros),
        }}
      />
      {reasons.map((reason) => (
        <p key={reason} class="muted small">
          <Prose text={reason} />
        </p>
      ))}
    </Card>
  );
}

export function Recommendation({ report }: { report: ListToolsResponse }): JSX.Element {
  if (report.proposals.length === 0) {
    return (
      <Card title="Nothing to recommend" note={evidenceOf(report)}>
        <p>
          Each tool is in use, is cut already, or has too little evidence. Look again in a few days.
        </p>
      </Card>
    );
  }
  return (
    <div class="halves">
      {report.proposals.map((proposal) => (
        <ProposalCard key={proposal.command} proposal={proposal} report={report} />
      ))}
    </div>
  );
}
