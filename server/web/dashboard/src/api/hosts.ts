// The JSON of admin_hosts.proto.

export interface Host {
  name: string;
  id: string;
  state: `HOST_STATE_${"CONNECTED" | "AWAY" | "GONE" | "REVOKED"}`;
  labels: Record<string, string>;
  agentVersion: string;
  enrollTime: string;
  lastSeenTime: string;
  wantedConfig: string;
  runningConfig: string;
  backlog: number;
  boundConversations: number;
  error: string;
  clonedFrom: string;
}

export interface ListHostsRequest {
  hosts?: string;
  nameContains?: string;
  only?: string;
  pageSize: number;
  pageToken?: string;
}

export interface HostPage {
  hosts: Host[];
  nextPageToken: string;
  totalSize: number;
}

export interface HostSummary {
  connected: number;
  away: number;
  drifted: number;
  withErrors: number;
}

export interface ListVerdict {
  name: string;
  revision: number;
  applies: boolean;
  observed: boolean;
  reason: string;
}
