import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../api/client";
import type { Autopilot } from "../../protos";
import { useRights } from "../../state/caller";
import { useQuery } from "../../state/query";
import { linkTo } from "../../state/route";
import { browserZone, localTime } from "../../text/times";
import { Notice } from "../../ui/Alert";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Detail } from "../../ui/Detail";
import { Confirm } from "../../ui/Dialog";
import { Field } from "../../ui/Fields";
import { Loaded } from "../../ui/Loaded";
import { Opener } from "../../ui/Opener";
import { type Column, Table } from "../../ui/Table";
import { OwnedByFile } from "../editor/OwnedByFile";

function OnDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const [form, setForm] = useState({ list: "", hosts: "", every: "7d", window: "" });
  const bound = (key: keyof typeof form) => ({
    value: form[key],
    onChange: (value: string) => setForm({ ...form, [key]: value }),
  });
  const { list, hosts, every, window } = form;
  const lists = useQuery("ListLists", {}).data?.lists ?? [];
  const named = lists.find(({ revision }) => revision.list.name === list.trim());
  return (
    <Confirm
      title="Turn autopilot on?"
      verb="Turn on"
      work={() =>
        call("SetAutopilot", {
          list: list.trim(),
          hosts,
          settings: { every, window, tz: browserZone },
        })
      }
      onClose={onClose}
    >
      <OwnedByFile revision={named?.revision} />
      <p>
        Autopilot then decides which tools this list defers and which schemas it compacts. It never
        removes a tool.
      </p>
      <div class="fields">
        <Field label="List" placeholder="An existing or a new one" {...bound("list")} />
        <Field label="Hosts of a new list" placeholder="All, or e.g. env=dev" {...bound("hosts")} />
      </div>
      <div class="fields">
        <Field label="Time between changes" {...bound("every")} />
        <Field
          label={`When steps may begin, in ${browserZone}`}
          placeholder="Any time, or e.g. Mon-Thu 09:00-16:00"
          {...bound("window")}
        />
      </div>
    </Confirm>
  );
}

function TurnOff({ autopilot: { list, declared } }: { autopilot: Autopilot }): JSX.Element | null {
  if (!useRights().mayOperate) return null;
  const dialog = (close: () => void): JSX.Element => (
    <Confirm
      title={`Turn autopilot off for ${list}?`}
      verb="Turn off"
      work={() => call("SetAutopilot", { list })}
      onClose={close}
    >
      {declared && (
        <Notice text="The fleet's file turned it on, and the next `secateur apply` does so again." />
      )}
      <p>The list stays as it is. A rollout that autopilot has under way is cancelled.</p>
    </Confirm>
  );
  return <Opener label="Turn off…" name={`Turn off for ${list}`} dialog={dialog} />;
}

const COLUMNS: Column<Autopilot>[] = [
  {
    heading: "List",
    cell: ({ list, author, settings }) => (
      <Detail
        notes={[
          `Every ${settings?.every || "7d"}, by ${author}`,
          settings?.window && `${settings.window} ${settings.tz}`,
        ]}
      >
        <a href={linkTo("lists", { list })}>{list}</a> <Badge tone="good" text="on" />
      </Detail>
    ),
  },
  {
    heading: "Last run",
    cell: ({ lastRunTime, outcome }) => (
      <Detail notes={[outcome]}>{lastRunTime ? localTime(lastRunTime) : "None yet"}</Detail>
    ),
  },
  {
    heading: "Next run",
    cell: (autopilot) => (
      <div class="spread">
        <span>
          {autopilot.nextRunTime ? localTime(autopilot.nextRunTime) : "After its rollout"}
        </span>
        <TurnOff autopilot={autopilot} />
      </div>
    ),
  },
];

export function Autopilots(): JSX.Element {
  const query = useQuery("ListAutopilots", {});
  const { mayOperate } = useRights();
  return (
    <Card
      title="Autopilot"
      note="Updates what a list defers and compacts as usage changes, by starting rollouts itself."
      actions={
        mayOperate && <Opener label="Turn on…" dialog={(close) => <OnDialog onClose={close} />} />
      }
    >
      <Loaded query={query}>
        {({ autopilots }) =>
          autopilots.length > 0 ? (
            <Table
              label="Autopilot"
              columns={COLUMNS}
              rows={autopilots}
              rowKey={({ list }) => list}
            />
          ) : (
            <p>It is off for every list.</p>
          )
        }
      </Loaded>
    </Card>
  );
}
