// The controls of a form.
import type { JSX } from "preact";

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  placeholder?: string;
  required?: boolean;
  type?: "datetime-local";
  /** Makes it a box of about that many lines. */
  lines?: number;
}

export function Field({ label, onChange, lines, type, ...rest }: FieldProps): JSX.Element {
  const shared = {
    ...rest,
    "aria-label": label,
    spellcheck: false,
    autocapitalize: "off" as const,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it has one of the two.
    <label>
      {label}
      {lines ? <textarea rows={lines} {...shared} /> : <input type={type} {...shared} />}
    </label>
  );
}

interface SelectProps {
  label: string;
  value: string;
  /** Values and their words. `value` is offered even if it is none of them. */
  choices: [string, string][];
  onChange: (value: string) => void;
}

export function Select({ label, value, choices, onChange }: SelectProps): JSX.Element {
  const offered = new Map(choices);
  if (!offered.has(value)) offered.set(value, value);
  return (
    <label>
      {label}
      <select
        aria-label={label}
        value={value}
        onChange={({ currentTarget }) => onChange(currentTarget.value)}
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

interface CheckProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Check({ label, checked, onChange }: CheckProps): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" checked={checked} onChange={() => onChange(!checked)} />
      {label}
    </label>
  );
}
