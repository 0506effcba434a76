import type { JSX } from "preact";
import type { ListRevision, RevisionState } from "../../protos";
import { useRights } from "../../state/caller";
import { useQuery } from "../../state/query";
import { linkWith, useRoute } from "../../state/route";
import { wordOf } from "../../text/names";
import { localTime } from "../../text/times";
import { Badge, type Tone } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Diff } from "../../ui/Diff";
import { Loaded } from "../../ui/Loaded";
import { Opener } from "../../ui/Opener";
import { RollBackDialog } from "../editor/RollBackDialog";

const PAGE_SIZE = 25;
const TONES: Partial<Record<RevisionState, Tone>> = {
  REVISION_STATE_IN_FORCE: "good",
  REVISION_STATE_STAGED: "info",
  REVISION_STATE_ROLLED_BACK: "bad",
};

function fateOf({ deleted, state }: ListRevision): string {
  if (deleted) return "deleted";
  return state === "REVISION_STATE_STAGED" ? "rolling out" : wordOf(state, "REVISION_STATE");
}

function Entry({
  revision,
  inForce,
}: {
  revision: ListRevision;
  inForce?: ListRevision;
}): JSX.Element {
  const { list, author, createTime, note, deleted, state, parent, differences } = revision;
  const { mayOperate } = useRights();
  return (
    <li>
      <div class="spread">
        <div>
          <h3>
            Revision {list.revision}{" "}
            <Badge tone={TONES[state] ?? "plain"} text={fateOf(revision)} />
          </h3>
          <p class="muted small">
            {[author, localTime(createTime), note, parent && `made from revision ${parent}`]
              .filter(Boolean)
              .join(" · ")}
          </p>
        </div>
        {mayOperate && state === "REVISION_STATE_REPLACED" && !deleted && (
          <Opener
            label="Go back to this…"
            name={`Go back to this revision, ${list.revision}`}
            dialog={(close) => (
              <RollBackDialog
                name={list.name}
                revision={list.revision}
                inForce={inForce}
                onClose={close}
              />
            )}
          />
        )}
      </div>
      {differences.length > 0 ? <Diff lines={differences} /> : <p class="muted">No difference.</p>}
    </li>
  );
}

export function History({ name, inForce }: { name: string; inForce?: ListRevision }): JSX.Element {
  const { before = "" } = useRoute().params;
  const query = useQuery("ListRevisions", { name, pageSize: PAGE_SIZE, pageToken: before });
  return (
    <Card title="History" note="Each author's own change, and what became of it.">
      <Loaded query={query}>
        {({ revisions, nextPageToken }) => (
          <>
            <ol class="history">
              {revisions.map((revision) => (
                <Entry key={revision.list.revision} revision={revision} inForce={inForce} />
              ))}
            </ol>
            {nextPageToken && <a href={linkWith({ before: nextPageToken })}>Older revisions</a>}
          </>
        )}
      </Loaded>
    </Card>
  );
}
