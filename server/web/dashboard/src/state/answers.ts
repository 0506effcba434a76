// Every answer that the pages show, and all that is done about outages.
//
// A page must not go blank when the server does, nor pass old figures off as new. So each question
// has one Answer that outlives its page. While it is shown it is asked again on a timer. A refusal
// replaces its data. An outage leaves the data, is retried every two seconds, and is announced in
// `outage` with the age of the oldest thing shown. When one answer recovers, all are asked again.
import { call, type Rpc } from "../api/client";
import type { ApiError } from "../api/http";
import { session } from "./session";
import { Store } from "./store";

const RETRY_SECONDS = 2;
const MOST_KEPT = 40;

export interface Outcome {
  data?: unknown;
  /** When `data` came, in milliseconds. */
  time?: number;
  error?: ApiError;
  /** Whether the server has been asked since this came into view. */
  isCurrent: boolean;
}

export interface Asking {
  refreshSeconds: number;
  timeoutSeconds?: number;
  /** For GetUsage: how many groups each answer may have. */
  maxGroups?: number;
}

/** `asOf` is missing if nothing at all is known. */
export const outage = new Store<{ reason: string; asOf?: number } | undefined>(undefined);

// The least recently shown first.
const answers = new Map<string, Answer>();
const shown = (): Answer[] => [...answers.values()].filter((answer) => answer.viewers > 0);

function announce(): void {
  const outcomes = shown().map(({ value }) => value);
  const reason = outcomes.find(({ error }) => error?.isOutage)?.error?.message;
  const times = outcomes.flatMap(({ time }) => time ?? []);
  const asOf = times.length > 0 ? Math.min(...times) : undefined;
  if (reason || outage.value) outage.set(reason ? { reason, asOf } : undefined);
}

export class Answer extends Store<Outcome> {
  viewers = 0;
  private timer?: number;
  private asking?: AbortController;

  constructor(
    private readonly name: Rpc,
    private readonly request: object,
    private readonly how: Asking,
  ) {
    super({ isCurrent: false });
  }

  /** Asks for one that is about to come into view, so that the server works while the page is drawn. */
  prefetch(): void {
    if (this.viewers === 0 && !this.asking) this.ask();
  }

  /** Returns the function that takes it out of view. */
  show(): () => void {
    this.prefetch();
    ++this.viewers;
    return () => {
      if (--this.viewers > 0) return;
      this.stop();
      this.value = { data: this.value.data, time: this.value.time, isCurrent: false };
      announce();
    };
  }

  ask(): void {
    this.stop();
    const { signal } = (this.asking = new AbortController());
    const { timeoutSeconds, maxGroups } = this.how;
    call(this.name, this.request, { signal, timeoutSeconds, maxGroups }).then(
      (data) => signal.aborted || this.accept(data),
      (error: ApiError) =>
        signal.aborted ||
        this.settle({ ...(error.isOutage && this.value), error, isCurrent: true }),
    );
  }

  /** Takes `data` as the newest answer. */
  accept(data: unknown): void {
    const hasRecovered = this.value.error?.isOutage;
    this.settle({ data, time: Date.now(), isCurrent: true });
    if (hasRecovered) for (const other of shown()) if (other !== this) other.ask();
  }

  // The timer counts from each answer, so that a slow server is never asked twice at once.
  private settle(outcome: Outcome): void {
    this.stop();
    this.set(outcome);
    announce();
    const seconds = outcome.error?.isOutage ? RETRY_SECONDS : this.how.refreshSeconds;
    if (this.viewers > 0)
      this.timer = setTimeout(() => document.hidden || this.ask(), seconds * 1000);
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.asking?.abort();
    this.asking = undefined;
  }
}

export function answerTo(name: Rpc, request: object, how: Asking): Answer {
  const key = name + JSON.stringify([request, how.maxGroups]);
  const answer = answers.get(key) ?? new Answer(name, request, how);
  answers.delete(key);
  for (const [oldKey, old] of answers) {
    if (answers.size >= MOST_KEPT && old.viewers === 0) answers.delete(oldKey);
  }
  answers.set(key, answer);
  return answer;
}

export function refreshAll(): void {
  for (const answer of shown()) answer.ask();
}

// A hidden tab asks nothing, so what it holds is dimmed until it has caught up.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  for (const answer of shown()) answer.set({ ...answer.value, isCurrent: false });
  refreshAll();
});
session.subscribe(() => {
  answers.clear();
  announce();
});
