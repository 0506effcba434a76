import type { JSX } from "preact";
import type { ListFieldInfo, ListInForce } from "../../api/lists";
import { linkTo } from "../../state/route";
import { counted } from "../../text/numbers";
import { localTime } from "../../text/times";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Chips } from "../../ui/Chips";
import { Facts } from "../../ui/Facts";
import { entriesOf, modeOf } from "./differences";

function chips(names: string[]): JSX.Element | false {
  return names.length > 0 && <Chips names={names} />;
}

interface ListCardProps {
  entry: ListInForce;
  fields: ListFieldInfo[];
  chosen: boolean;
}

export function ListCard({ entry, fields, chosen }: ListCardProps): JSX.Element {
  const { list, author, createTime } = entry.revision;
  const mode = modeOf(list);
  return (
    <Card
      title={
        <>
          {list.name} <Badge tone={mode === "observe" ? "projected" : "good"} text={mode} />
        </>
      }
      note={`Revision ${list.revision}, by ${author} on ${localTime(createTime)}`}
      actions={
        <a
          class="button"
          href={linkTo("lists", { list: list.name })}
          aria-label={`History of ${list.name}`}
          aria-current={chosen}
        >
          History
        </a>
      }
    >
      <Facts
        facts={{
          Hosts: (
            <>
              <a href={linkTo("hosts", { hosts: list.hosts })}>
                {counted(entry.hostCount, "host")}
              </a>{" "}
              {list.hosts && <code>{list.hosts}</code>}
            </>
          ),
          ...Object.fromEntries(
            fields.map((field) => [field.label, chips(entriesOf(list, field))]),
          ),
        }}
      />
    </Card>
  );
}
