import type { JSX } from "preact";
import type { GetHostResponse, Host } from "../../protos";
import { useRights } from "../../state/caller";
import { useQuery } from "../../state/query";
import { linkWith, useRoute } from "../../state/route";
import { thousands } from "../../text/numbers";
import { localTime } from "../../text/times";
import { Card } from "../../ui/Card";
import { Chips } from "../../ui/Chips";
import { Diff } from "../../ui/Diff";
import { Facts } from "../../ui/Facts";
import { TextFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { Opener } from "../../ui/Opener";
import { Page } from "../../ui/Page";
import { Prose } from "../../ui/Prose";
import { configCell, errorCell, labelsCell, stateCell } from "./cells";
import { HostLists } from "./HostLists";
import { LabelDialog } from "./LabelDialog";

function Status({ host }: { host: Host }): JSX.Element {
  const { mayOperate } = useRights();
  const label = (
    <Opener label="Label…" dialog={(close) => <LabelDialog target={{ host }} onClose={close} />} />
  );
  return (
    <Card title="Status" actions={mayOperate && label}>
      <Facts
        facts={{
          State: stateCell(host),
          Error: errorCell(host),
          Labels: labelsCell(host),
          Config: configCell(host),
          "Agent version": host.agentVersion,
          "Last seen": localTime(host.lastSeenTime),
          Joined: localTime(host.enrollTime),
          "Cloned from": host.clonedFrom,
          "Reports waiting to be sent": thousands(host.backlog),
          "Conversations that must keep their tools": thousands(host.boundConversations),
        }}
      />
    </Card>
  );
}

function OwnSettings({
  answer: { host, ownListLines },
}: {
  answer: GetHostResponse;
}): JSX.Element | null {
  const keeps = (host.overrides?.keeps ?? []).map(({ tool, endTime }) =>
    endTime ? `${tool} until ${localTime(endTime)}` : tool,
  );
  if (keeps.length + ownListLines.length === 0) return null;
  return (
    <Card title="Set on the host itself" note="These apply in addition to the fleet's lists.">
      <Facts
        facts={{
          "Own list": ownListLines.length > 0 && <Diff lines={ownListLines} />,
          Keeps: keeps.length > 0 && <Chips names={keeps} />,
        }}
      />
    </Card>
  );
}

export function HostPage({ name }: { name: string }): JSX.Element {
  const { tool = "" } = useRoute().params;
  const query = useQuery("GetHost", { host: name, tool }, { refreshSeconds: 5 });
  return (
    <Page title={name} note={<a href={linkWith({ host: "", tool: "" })}>Back to the hosts</a>}>
      <Loaded query={query}>
        {(answer) => (
          <>
            <HostLists answer={answer} />
            <OwnSettings answer={answer} />
            <div class="halves">
              <Status host={answer.host} />
              <Card title="Which list cuts a tool here?">
                <TextFilter label="Tool" param="tool" placeholder="e.g. Workflow" />
                <div role="status">
                  {answer.toolLines.map((line) => (
                    <p key={line}>
                      <Prose text={line} />
                    </p>
                  ))}
                </div>
              </Card>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
