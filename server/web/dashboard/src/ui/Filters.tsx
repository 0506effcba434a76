// Controls whose value is a parameter of the URL.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { go, linkWith, type Params, useRoute } from "../state/route";
import { Select } from "./Fields";

/** The field follows the URL, but drawing the page again never touches what is being typed. */
function useInput(param: string): [{ current: HTMLInputElement | null }, string] {
  const value = useRoute().params[param] ?? "";
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current && input.current.value !== value) input.current.value = value;
  }, [value]);
  return [input, value];
}

interface TextProps {
  label: string;
  param: string;
  /** Other parameters to set with it. */
  also?: Params;
  placeholder: string;
}

/** Applies on Enter, on leaving the field, and on clearing it. */
export function TextFilter({ label, param, also, placeholder }: TextProps): JSX.Element {
  const [input] = useInput(param);
  const apply = (): void => go(linkWith({ ...also, [param]: input.current?.value.trim() ?? "" }));
  return (
    <label>
      {label}
      <input
        ref={input}
        data-param={param}
        type="search"
        placeholder={placeholder}
        spellcheck={false}
        autocapitalize="off"
        onInput={({ currentTarget }) => currentTarget.value === "" && apply()}
        onChange={apply}
      />
    </label>
  );
}

export function HostsFilter({ also }: { also?: Params }): JSX.Element {
  return <TextFilter label="Hosts" param="hosts" also={also} placeholder="All, or e.g. env=dev" />;
}

interface DateProps {
  label: string;
  param: string;
  required?: boolean;
}

/** Each key makes a date, so a typed one waits for Enter or for leaving. A picked one applies. */
export function DateFilter({ label, param, required }: DateProps): JSX.Element {
  const [input, value] = useInput(param);
  const isTyping = useRef(false);
  const apply = ({ currentTarget: field }: JSX.TargetedEvent<HTMLInputElement>): void => {
    isTyping.current = false;
    if (field.validity.valid) go(linkWith({ [param]: field.value }));
    else field.value = value;
  };
  return (
    <label>
      {label}
      <input
        ref={input}
        data-param={param}
        type="date"
        min="2000-01-01"
        max="2999-12-31"
        required={required}
        onPointerDown={() => (isTyping.current = false)}
        onKeyDown={(event) => (event.key === "Enter" ? apply(event) : (isTyping.current = true))}
        onChange={(event) => isTyping.current || apply(event)}
        onBlur={apply}
      />
    </label>
  );
}

/** Applies what has been typed into the page's filters and not yet entered. */
export function applyTyping(): void {
  const typed = [...document.querySelectorAll<HTMLInputElement>("input[data-param]")]
    .filter(({ validity }) => validity.valid)
    .map(({ dataset, value }) => [dataset.param, value.trim()]);
  go(linkWith(Object.fromEntries(typed)));
}

interface ChoiceProps {
  label: string;
  value: string;
  choices: [string, string][];
  paramsFor: (choice: string) => Params;
}

export function ChoiceFilter({ paramsFor, ...select }: ChoiceProps): JSX.Element {
  return <Select {...select} onChange={(choice) => go(linkWith(paramsFor(choice)))} />;
}
