// Calls the operators' API. The token travels in a header and never in a cookie, so another site
// cannot make the browser send it.
import { currentToken, signOut } from "../state/session";
import type { Host, HostPage, HostSummary, ListHostsRequest, ListVerdict } from "./hosts";
import type { Halt, ListFieldInfo, ListInForce, ListRevision } from "./lists";
import type { Prices } from "./prices";
import type { RolloutAction, RolloutStatus, StartRolloutRequest } from "./rollouts";
import type { ToolReport } from "./tools";
import type { UsageAnswer, UsageQuery } from "./usage";

export interface Caller {
  name: string;
  role: `ROLE_${"VIEWER" | "OPERATOR" | "ADMIN"}`;
}

type Nothing = Record<string, never>;

// Each RPC's request and response.
interface Rpcs {
  GetCaller: [Nothing, Caller];
  GetUsage: [{ query: UsageQuery }, { answer: UsageAnswer }];
  ListTools: [{ hosts: string; days: number }, ToolReport];
  ListLists: [Nothing, { lists: ListInForce[]; halt: Halt; fields: ListFieldInfo[] }];
  ListRevisions: [
    { name: string; pageSize: number; pageToken: string },
    { revisions: ListRevision[]; nextPageToken: string },
  ];
  ListRollouts: [{ finished: number }, { rollouts: RolloutStatus[] }];
  StartRollout: [StartRolloutRequest, { status: RolloutStatus }];
  SteerRollout: [{ rollout: string; action: RolloutAction }, { status: RolloutStatus }];
  ListHosts: [ListHostsRequest, HostPage];
  SummarizeHosts: [Nothing, HostSummary];
  GetHost: [{ host: string }, { host: Host; lists: ListVerdict[] }];
  ListPrices: [{ model: string; host: string }, Prices];
}

export type Rpc = keyof Rpcs;
export type RequestOf<Name extends Rpc> = Rpcs[Name][0];
export type ResponseOf<Name extends Rpc> = Rpcs[Name][1];

async function failureOf(response: Response): Promise<string> {
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  return isJson ? (await response.json()).error : `The server answered ${response.status}.`;
}

/** Rejects with an Error that can be shown. A token that has stopped working signs the user out. */
export async function call<Name extends Rpc>(
  name: Name,
  request: RequestOf<Name>,
): Promise<ResponseOf<Name>> {
  const token = currentToken();
  const response = await fetch(`v1/rpc/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, then try again.");
  });
  if (response.ok) return response.json();
  const failure = await failureOf(response);
  if (response.status === 401 && token === currentToken()) signOut(failure);
  throw new Error(failure);
}
