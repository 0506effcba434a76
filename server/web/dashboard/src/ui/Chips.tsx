import type { JSX } from "preact";

export function Chips({ names }: { names: string[] }): JSX.Element {
  return (
    <ul class="chips">
      {names.map((name) => (
        <li key={name}>{name}</li>
      ))}
    </ul>
  );
}
