// The JSON of rollout.proto.

export type RolloutState =
  `ROLLOUT_STATE_${"QUEUED" | "SCHEDULED" | "RUNNING" | "DONE" | "ROLLED_BACK" | "CANCELLED"}`;

export type RolloutAction = `ROLLOUT_ACTION_${"PAUSE" | "RESUME" | "PROMOTE" | "CANCEL"}`;

export interface RolloutPlan {
  at: string;
  tz: string;
  window: string;
  steps: string[];
}

export interface Rollout {
  id: number;
  list: string;
  state: RolloutState;
  paused: boolean;
  author: string;
  plan: RolloutPlan;
  createTime: string;
  stepTimes: string[];
  endTime?: string;
  reason: string;
}

export interface GateGroup {
  conversations: number;
  rejected: number;
  fallbacks: number;
}

export interface GateFigures {
  newRevision?: GateGroup;
  oldRevision?: GateGroup;
  observedConversations: number;
  calls: { tool: string; calls: number; hosts: string[] }[];
  harmedHosts: string[];
  catchingUp: boolean;
}

export interface RolloutStep {
  step: string;
  begun: boolean;
  time?: string;
  hostCount: number;
}

export interface RolloutStatus {
  rollout: Rollout;
  change: string[];
  steps: RolloutStep[];
  waitingFor: string;
  gate: "" | "passing" | "inconclusive" | "failed";
  figures?: GateFigures;
  hosts: number;
  convergedHosts: number;
  netMicros: number;
  projectedMicros: number;
  projectedMonthlyMicros: number;
}

export interface StartRolloutRequest {
  patch: { name: string; hosts?: string; alsoRemove: string[] };
  plan: RolloutPlan;
  force: boolean;
  dryRun?: boolean;
}
