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

export function ago(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  if (minutes < 2) return "just now";
  if (minutes < 120) return `${Math.floor(minutes)} min ago`;
  return minutes < 2880
    ? `${Math.floor(minutes / 60)} hours ago`
    : `${Math.floor(minutes / 1440)} days ago`;
}
