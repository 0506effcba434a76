import type { JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import type { ToolAdvice, ToolReport } from "../../api/tools";
import { useQuery } from "../../state/query";
import { MayOperate } from "../../state/role";
import { useRoute } from "../../state/route";
import { Card } from "../../ui/Card";
import { Empty } from "../../ui/Empty";
import { ChoiceFilter, HostsFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { isFinished } from "../rollouts/states";
import type { Proposal } from "./proposal";
import { Recommendation } from "./Recommendation";
import { ScheduleDialog } from "./ScheduleDialog";
import { ToolTable } from "./ToolTable";

const DAYS = ["7", "30", "90"].map((days): [string, string] => [days, `Last ${days} days`]);

interface SchedulingProps {
  proposal: Proposal;
  daysOfEvidence: number;
  onClose: () => void;
}

function Scheduling(props: SchedulingProps): JSX.Element {
  const lists = useQuery("ListLists", {}, 3600);
  const rollouts = useQuery("ListRollouts", { finished: 1 }, 3600);
  return (
    <Loaded query={lists}>
      {({ lists }) => (
        <Loaded query={rollouts}>
          {({ rollouts }) => (
            <ScheduleDialog
              {...props}
              lists={lists.map(({ revision }) => revision.list)}
              coming={rollouts.flatMap(({ rollout }) =>
                isFinished(rollout) ? [] : [rollout.list],
              )}
            />
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

function Report({ report, hosts }: { report: ToolReport; hosts: string }): JSX.Element {
  const mayOperate = useContext(MayOperate);
  const [proposal, setProposal] = useState<Proposal>();
  const proposeAll = (): void => setProposal({ tools: report.remove, hosts });
  const proposeOne = ({ name, spareSelector }: ToolAdvice): void =>
    setProposal({ tools: [name], hosts: spareSelector || hosts });
  const onSchedule = mayOperate ? proposeOne : undefined;
  return (
    <>
      <Recommendation report={report} onSchedule={mayOperate ? proposeAll : undefined} />
      {report.servers.length > 0 && (
        <Card title="MCP servers" note="Highest cost first.">
          <ToolTable kind="MCP server" rows={report.servers} onSchedule={onSchedule} />
        </Card>
      )}
      <Card title="Tools" note="Costs count the hosts that still send a tool.">
        <ToolTable kind="Tool" rows={report.tools} onSchedule={onSchedule} />
      </Card>
      {proposal && (
        <Scheduling
          proposal={proposal}
          daysOfEvidence={report.days}
          onClose={() => setProposal(undefined)}
        />
      )}
    </>
  );
}

export function ToolsPage(): JSX.Element {
  const { days = "30", hosts = "" } = useRoute().params;
  const query = useQuery("ListTools", { hosts, days: Number(days) }, 600);
  return (
    <Page
      title="Tools"
      note="What each definition costs to send, against how often it is called."
      controls={
        <>
          <ChoiceFilter
            label="Evidence"
            value={days}
            choices={DAYS}
            paramsFor={(choice) => ({ days: choice })}
          />
          <HostsFilter />
        </>
      }
    >
      <Loaded query={query}>
        {(report) =>
          report.tools.length > 0 ? (
            <Report report={report} hosts={hosts} />
          ) : (
            <Empty
              title={hosts ? "No tools seen on these hosts" : "No tools seen yet"}
              advice="Tools show here once a coding agent has sent them through secateur. Meanwhile, your past transcripts can tell which go unused:"
              command="secateur tools scan"
            />
          )
        }
      </Loaded>
    </Page>
  );
}
