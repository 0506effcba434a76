const DAY = { month: "short", day: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

export const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const local = new Intl.DateTimeFormat("en-US", {
  year: "numeric",
  ...DAY,
  ...CLOCK,
  timeZoneName: "short",
});

function formatter(options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  return new Intl.DateTimeFormat("en-US", { ...options, timeZone: "UTC" });
}

const wallClock = {
  clock: formatter(CLOCK),
  day: formatter(DAY),
  dayAndClock: formatter({ ...DAY, ...CLOCK }),
  month: formatter({ month: "short", year: "numeric" }),
  full: formatter({ year: "numeric", ...DAY, ...CLOCK }),
};

/** An instant in the browser's zone, which it names. */
export function localTime(time: string): string {
  return local.format(new Date(time));
}

/** An RFC 3339 time as it is written, which in a usage answer is in the zone asked for. */
export function writtenTime(time: string, style: keyof typeof wallClock): string {
  return wallClock[style].format(new Date(`${time.slice(0, 19)}Z`));
}

/** The time of day in the browser's zone. */
export function clockTime(milliseconds: number): string {
  return new Date(milliseconds).toLocaleTimeString("en-US", { ...CLOCK, second: "2-digit" });
}

/** How long ago that was, such as "5 min". */
export function age(milliseconds: number): string {
  const seconds = Math.max(Date.now() - milliseconds, 0) / 1000;
  if (seconds < 120) return `${Math.floor(seconds)} s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 2 * 86_400
    ? `${Math.floor(seconds / 3600)} hours`
    : `${Math.floor(seconds / 86_400)} days`;
}

export function ago(time: string): string {
  const then = Date.parse(time);
  return Date.now() - then < 120_000 ? "just now" : `${age(then)} ago`;
}
