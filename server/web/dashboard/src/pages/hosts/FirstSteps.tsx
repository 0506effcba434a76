// From an empty server to its first figures. Each page that has nothing to show says the next step.
import type { JSX } from "preact";
import { useRights } from "../../state/caller";
import { useQuery } from "../../state/query";
import { useRoute } from "../../state/route";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Opener } from "../../ui/Opener";
import { JoinCommand, JoinDialog } from "./JoinDialog";

export function AddHosts(): JSX.Element {
  return (
    <Opener label="Add hosts…" kind="primary" dialog={(close) => <JoinDialog onClose={close} />} />
  );
}

export function NoHosts({ isFiltered }: { isFiltered: boolean }): JSX.Element {
  const { isAdmin, seesFleet } = useRights();
  if (isFiltered) return <Empty title="No host matches" advice="Clear a filter to see more." />;
  if (!seesFleet)
    return (
      <Empty
        title="None of your hosts has joined"
        advice="An admin can add hosts, or label them."
      />
    );
  return isAdmin ? (
    <Empty title="No hosts yet" advice="Each host runs an agent, which joins with a token.">
      <AddHosts />
    </Empty>
  ) : (
    <Empty
      title="No hosts yet"
      advice="Each host runs an agent, which joins with a token that an admin makes. With SECATEUR_CONTEXT set to the server's admin.yaml, this command makes a token and joins:"
    >
      <JoinCommand token={'"$(secateur tokens create --ttl 1h)"'} />
    </Empty>
  );
}

export function NoTraffic({ title }: { title: string }): JSX.Element {
  const { hosts = "" } = useRoute().params;
  const query = useQuery("ListHosts", { hosts, pageSize: 1 }, { refreshSeconds: 5 });
  return (
    <Loaded query={query}>
      {({ totalSize }) =>
        totalSize === 0 ? (
          <NoHosts isFiltered={hosts !== ""} />
        ) : (
          <Empty
            title={title}
            advice="On a host that has joined, start a coding agent through secateur. Its spend shows within a minute, and Tools then suggests what to cut. If nothing shows, run `secateur doctor` on that host."
            command="secateur run -- claude"
          />
        )
      }
    </Loaded>
  );
}
