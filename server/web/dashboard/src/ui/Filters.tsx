// Controls whose value is a parameter of the URL.
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { go, linkWith, type Params, useRoute } from "../state/route";

interface FilterProps {
  label: string;
  param: string;
  /** Other parameters to set with it. */
  also?: Params;
}

interface TextProps extends FilterProps {
  type?: "search" | "date";
  placeholder?: string;
}

export function TextFilter({ label, param, also, type, placeholder }: TextProps): JSX.Element {
  const value = useRoute().params[param] ?? "";
  // Kept here so that an answer that arrives meanwhile does not undo the typing.
  const [typed, setTyped] = useState(value);
  useLayoutEffect(() => setTyped(value), [value]);
  const apply = (text: string): void => go(linkWith({ ...also, [param]: text.trim() }));
  return (
    <label>
      {label}
      <input
        type={type ?? "search"}
        value={typed}
        placeholder={placeholder}
        spellcheck={false}
        autocapitalize="off"
        onInput={({ currentTarget }) => {
          setTyped(currentTarget.value);
          if (currentTarget.value === "" && type !== "date") apply("");
        }}
        onChange={({ currentTarget }) => apply(currentTarget.value)}
      />
    </label>
  );
}

export function HostsFilter({ also }: { also?: Params }): JSX.Element {
  return <TextFilter label="Hosts" param="hosts" also={also} placeholder="env=dev,team!=data" />;
}

interface ChoiceProps {
  label: string;
  value: string;
  /** Values and their words. A value that came in the URL is offered too. */
  choices: [string, string][];
  paramsFor: (choice: string) => Params;
}

export function ChoiceFilter({ label, value, choices, paramsFor }: ChoiceProps): JSX.Element {
  const offered = new Map(choices);
  if (!offered.has(value)) offered.set(value, value);
  return (
    <label>
      {label}
      <select
        value={value}
        onChange={({ currentTarget }) => go(linkWith(paramsFor(currentTarget.value)))}
      >
        {[...offered].map(([choice, words]) => (
          <option key={choice} value={choice}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}
