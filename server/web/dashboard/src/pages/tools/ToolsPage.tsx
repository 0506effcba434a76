import type { JSX } from "preact";
import type { ListToolsResponse } from "../../protos";
import { useQuery } from "../../state/query";
import { useRoute } from "../../state/route";
import { Notice } from "../../ui/Alert";
import { Card } from "../../ui/Card";
import { ChoiceFilter, HostsFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { NoTraffic } from "../hosts/FirstSteps";
import { Recommendation } from "./Recommendation";
import { ToolTable } from "./ToolTable";

const DAYS = ["7", "30", "90"].map((days): [string, string] => [days, `Last ${days} days`]);

function Report({ report }: { report: ListToolsResponse }): JSX.Element {
  if (report.tools.length === 0) return <NoTraffic title="No tools seen yet" />;
  return (
    <>
      <Recommendation report={report} />
      {report.notes.map((note) => (
        <Notice key={note} tone="info" text={note} />
      ))}
      {report.servers.length > 0 && (
        <Card title="MCP servers" note="Highest cost first.">
          <ToolTable kind="MCP server" rows={report.servers} report={report} />
        </Card>
      )}
      <Card
        title="Tools"
        note="Highest cost first. A tool costs nothing in the requests that it is removed from."
      >
        <ToolTable kind="Tool" rows={report.tools} report={report} />
      </Card>
    </>
  );
}

export function ToolsPage(): JSX.Element {
  const { days = "30", hosts = "" } = useRoute().params;
  const query = useQuery("ListTools", { hosts, days: Number(days) }, { refreshSeconds: 60 });
  return (
    <Page
      title="Tools"
      note="What each tool's definition costs to send, and how often the tool is called."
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
      <Loaded query={query}>{(report) => <Report report={report} />}</Loaded>
    </Page>
  );
}
