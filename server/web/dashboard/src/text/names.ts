/** The first few, and how many more there are. */
export function someOf(names: string[], most = 5, total = names.length): string {
  const more = total - Math.min(most, names.length);
  return names.slice(0, most).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** What a user typed, with commas or white space between. */
export function splitNames(text: string): string[] {
  return text.split(/[\s,]+/).filter((name) => name !== "");
}

/** "REVISION_STATE_IN_FORCE", less "REVISION_STATE", is "in force". */
export function wordOf(value: string, prefix: string): string {
  return value
    .slice(prefix.length + 1)
    .replaceAll("_", " ")
    .toLowerCase();
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
