import type { JSX } from "preact";
import type { ListListsResponse } from "../../protos";
import { useRights } from "../../state/caller";
import { useQuery } from "../../state/query";
import { linkTo, useRoute } from "../../state/route";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Opener } from "../../ui/Opener";
import { Page } from "../../ui/Page";
import { ListEditor } from "../editor/ListEditor";
import { Autopilots } from "./Autopilots";
import { History } from "./History";
import { ListCard, listedIn } from "./ListCard";

function AllLists({ fleet }: { fleet: ListListsResponse }): JSX.Element {
  const lists = listedIn(fleet);
  if (lists.length === 0) {
    return (
      <Empty
        title="No lists yet"
        advice="The Tools page recommends what to cut. To see what a list would save before it changes any request, set its mode to Observe."
      />
    );
  }
  return (
    <div class="halves">
      {lists.map((listed) => (
        <ListCard key={listed.list.name} listed={listed} fields={fleet.fields} />
      ))}
    </div>
  );
}

function OneList({ fleet, name }: { fleet: ListListsResponse; name: string }): JSX.Element {
  const listed = listedIn(fleet).find(({ list }) => list.name === name);
  return (
    <div class="halves">
      <History key={name} name={name} inForce={listed?.inForce?.revision} />
      {listed && <ListCard listed={listed} fields={fleet.fields} />}
    </div>
  );
}

export function ListsPage(): JSX.Element {
  const { list: name } = useRoute().params;
  const { mayOperate } = useRights();
  const query = useQuery("ListLists", {});
  const create = (
    <Opener
      label="New list…"
      kind="primary"
      dialog={(close) => <ListEditor seed={{}} onClose={close} />}
    />
  );
  return (
    <Page
      title={name ? `List ${name}` : "Lists"}
      note={
        name ? (
          <a href={linkTo("lists")}>Back to the lists</a>
        ) : (
          "Which tools are cut on which hosts. A host follows every list that matches it."
        )
      }
      controls={mayOperate && !name && create}
    >
      <Loaded query={query}>
        {(fleet) => (name ? <OneList fleet={fleet} name={name} /> : <AllLists fleet={fleet} />)}
      </Loaded>
      {!name && <Autopilots />}
    </Page>
  );
}
