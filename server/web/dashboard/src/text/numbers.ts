const LOCALE = "en-US";
const USD = { style: "currency", currency: "USD" } as const;

const whole = new Intl.NumberFormat(LOCALE);
const cents = new Intl.NumberFormat(LOCALE, USD);
const small = new Intl.NumberFormat(LOCALE, { ...USD, maximumSignificantDigits: 2 });
const exact = new Intl.NumberFormat(LOCALE, { ...USD, maximumFractionDigits: 6 });
const brief = new Intl.NumberFormat(LOCALE, {
  ...USD,
  notation: "compact",
  maximumSignificantDigits: 3,
});
const share = new Intl.NumberFormat(LOCALE, { style: "percent", maximumFractionDigits: 1 });

export function thousands(count: number): string {
  return whole.format(count);
}

export function counted(count: number, noun: string): string {
  return `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** To the cent, but never so that something shows as nothing. */
export function dollars(micros: number): string {
  return (micros !== 0 && Math.abs(micros) < 10_000 ? small : cents).format(micros / 1e6);
}

export function projectedDollars(micros: number): string {
  return `~${dollars(micros)}`;
}

export function exactDollars(micros: number): string {
  return exact.format(micros / 1e6);
}

export function briefDollars(micros: number): string {
  return brief.format(micros / 1e6);
}

export function percent(fraction: number): string {
  return fraction > 0 && fraction < 0.001 ? "under 0.1%" : share.format(fraction);
}
