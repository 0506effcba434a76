import type { JSX } from "preact";
import { useQuery } from "../../state/query";
import { useRoute } from "../../state/route";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { History } from "./History";
import { ListCard } from "./ListCard";

export function ListsPage(): JSX.Element {
  const { params } = useRoute();
  const query = useQuery("ListLists", {});
  return (
    <Page
      title="Lists"
      note="What the fleet cuts. A request gets every list that matches its host."
    >
      <Loaded query={query}>
        {({ lists, fields }) => {
          const chosen = params.list ?? lists[0]?.revision.list.name;
          if (chosen === undefined) {
            return (
              <Empty
                title="No lists yet"
                advice="Nothing is being cut. The Tools page recommends what could go; an observed list shows what that would save and changes no request:"
                command="secateur lists set default --remove TOOL,TOOL --mode observe"
              />
            );
          }
          const inForce = lists.find(({ revision }) => revision.list.name === chosen);
          return (
            <div class="halves">
              <div class="stack">
                {lists.map((entry) => (
                  <ListCard
                    key={entry.revision.list.name}
                    entry={entry}
                    fields={fields}
                    chosen={entry === inForce}
                  />
                ))}
              </div>
              <History key={chosen} name={chosen} fields={fields} inForce={inForce?.revision} />
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}
