import type { JSX } from "preact";

const KINDS: Record<string, string> = { "+": "added", "-": "taken" };

/** Lines such as "+ remove Workflow". */
export function Diff({ lines }: { lines: string[] }): JSX.Element {
  return (
    <ul class="diff">
      {lines.map((line) => (
        <li key={line} class={KINDS[line.charAt(0)]}>
          {line}
        </li>
      ))}
    </ul>
  );
}
