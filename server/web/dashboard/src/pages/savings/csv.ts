// The file that `secateur usage --csv` writes.
import type { UsageAnswer } from "../../api/usage";

const MICROS = /Micros$/;

/** A spreadsheet would run text that starts like a formula. */
function textCell(text: string): string {
  const inert = /^\s*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function heading(key: string): string {
  return key.replace(MICROS, "Usd").replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

export function usageCsv({ group, totals, buckets }: UsageAnswer): string {
  const keys = Object.keys(totals);
  const names = (start = "", name = ""): string[] =>
    (group ? [start, name] : [start]).map(textCell);
  const rows = buckets.map((bucket) => {
    const figures = new Map(Object.entries(bucket));
    const cell = (key: string): string =>
      MICROS.test(key) ? (figures.get(key) / 1e6).toFixed(6) : String(figures.get(key));
    return [...names(bucket.start, bucket.group), ...keys.map(cell)];
  });
  return [[...names("start", group), ...keys.map(heading)], ...rows]
    .map((row) => `${row.join(",")}\r\n`)
    .join("");
}
