import type { JSX } from "preact";
import type { ListFieldInfo, ListRevision } from "../../api/lists";
import { useQuery } from "../../state/query";
import { linkWith, useRoute } from "../../state/route";
import { localTime } from "../../text/times";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Diff } from "../../ui/Diff";
import { ChoiceFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { differences } from "./differences";

const PAGE_SIZE = 25;

interface EntryProps {
  fields: ListFieldInfo[];
  revision: ListRevision;
  base?: ListRevision;
  isInForce: boolean;
}

function Entry({ fields, revision, base, isInForce }: EntryProps): JSX.Element {
  const { list, author, createTime, note, deleted } = revision;
  const lines = differences(fields, base, revision);
  return (
    <li>
      <h3>
        Revision {list.revision} {isInForce && <Badge tone="good" text="in force" />}
        {deleted && <Badge tone="bad" text="deleted" />}
      </h3>
      <p class="muted small">
        {[author, localTime(createTime), note, base && `against revision ${base.list.revision}`]
          .filter(Boolean)
          .join(" · ")}
      </p>
      {lines.length > 0 ? <Diff lines={lines} /> : <p class="muted">No difference.</p>}
    </li>
  );
}

interface HistoryProps {
  name: string;
  fields: ListFieldInfo[];
  inForce?: ListRevision;
}

export function History({ name, fields, inForce }: HistoryProps): JSX.Element {
  const { against = "previous", before = "" } = useRoute().params;
  // One more than is shown, for the last one to be compared with.
  const query = useQuery("ListRevisions", { name, pageSize: PAGE_SIZE + 1, pageToken: before });
  return (
    <Card
      title={`History of ${name}`}
      actions={
        <ChoiceFilter
          label="Compare with"
          value={against}
          choices={[
            ["previous", "The one before"],
            ["in-force", "The one in force"],
          ]}
          paramsFor={(choice) => ({ against: choice })}
        />
      }
    >
      <Loaded query={query}>
        {({ revisions }) => (
          <>
            <ol class="history">
              {revisions.slice(0, PAGE_SIZE).map((revision, index) => (
                <Entry
                  key={revision.list.revision}
                  fields={fields}
                  revision={revision}
                  base={against === "in-force" ? inForce : revisions[index + 1]}
                  isInForce={revision.list.revision === inForce?.list.revision}
                />
              ))}
            </ol>
            {revisions.length > PAGE_SIZE && (
              <a href={linkWith({ before: String(revisions[PAGE_SIZE - 1]?.list.revision) })}>
                Older revisions
              </a>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
