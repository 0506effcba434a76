import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ListFieldInfo, Mode } from "../../protos";
import { splitNames } from "../../text/names";
import { browserZone } from "../../text/times";
import { Check, Field, Select } from "../../ui/Fields";
import { Prose } from "../../ui/Prose";
import type { Delivery, Draft } from "./draft";

interface EntriesProps {
  field: ListFieldInfo;
  value: string;
  onChange: (value: string) => void;
}

function Entries({ field: { label, help, choices }, value, onChange }: EntriesProps): JSX.Element {
  // The help is that of the flag, whose way to say "none" is an empty string.
  const hint = help.replace(/; "" for .*/, "");
  if (choices.length === 0)
    return <Field label={label} placeholder={hint} lines={2} value={value} onChange={onChange} />;
  const chosen = splitNames(value);
  return (
    <fieldset class="row">
      <legend>
        {label}: {hint}
      </legend>
      {choices.map((choice) => (
        <Check
          key={choice}
          label={choice}
          checked={chosen.includes(choice)}
          onChange={(on) =>
            onChange((on ? [...chosen, choice] : chosen.filter((each) => each !== choice)).join())
          }
        />
      ))}
    </fieldset>
  );
}

interface Props {
  fields: ListFieldInfo[];
  draft: Draft;
  onChange: (draft: Draft) => void;
}

export function ListFields({ fields, draft, onChange }: Props): JSX.Element {
  const [atFirst] = useState(draft.entries);
  const isUsual = ({ key, alsoPatchKey }: ListFieldInfo): boolean =>
    Boolean(alsoPatchKey || atFirst[key]);
  const entries = (field: ListFieldInfo): JSX.Element => (
    <Entries
      key={field.key}
      field={field}
      value={draft.entries[field.key] ?? ""}
      onChange={(value) =>
        onChange({ ...draft, entries: { ...draft.entries, [field.key]: value } })
      }
    />
  );
  return (
    <>
      <div class="fields">
        {!draft.base && (
          <Field
            label="Name"
            required
            value={draft.name}
            onChange={(name) => onChange({ ...draft, name })}
          />
        )}
        <Field
          label="Hosts"
          placeholder="All, or e.g. env=dev"
          value={draft.hosts}
          onChange={(hosts) => onChange({ ...draft, hosts })}
        />
        <Select
          label="Mode"
          value={draft.mode}
          choices={[
            ["MODE_ENFORCE", "Enforce"],
            ["MODE_OBSERVE", "Observe: cut nothing"],
          ]}
          onChange={(mode) => onChange({ ...draft, mode: mode as Mode })}
        />
      </div>
      {fields.filter(isUsual).map(entries)}
      <details>
        <summary>More fields</summary>
        <div class="stack">{fields.filter((field) => !isUsual(field)).map(entries)}</div>
      </details>
    </>
  );
}

interface DeliveryProps {
  delivery: Delivery;
  onChange: (delivery: Delivery) => void;
}

export function DeliveryFields({ delivery, onChange }: DeliveryProps): JSX.Element {
  const bound = (key: "steps" | "at" | "window") => ({
    value: delivery[key],
    onChange: (value: string) => onChange({ ...delivery, [key]: value }),
  });
  return (
    <>
      <Check
        label="Change every host at once, with no rollout and no gate"
        checked={delivery.atOnce}
        onChange={(atOnce) => onChange({ ...delivery, atOnce })}
      />
      {!delivery.atOnce && (
        <>
          <Field label="Steps" {...bound("steps")} />
          <p class="muted small">
            <Prose text="A step is `observe`, a percentage or a selector, with its least duration after a colon. `approve` waits for a person. The last step is `100%`." />
          </p>
          <div class="fields">
            <Field
              label={`Start time in ${browserZone}, or empty to start now`}
              type="datetime-local"
              {...bound("at")}
            />
            <Field
              label="When steps may begin"
              placeholder="Any time, or e.g. Mon-Thu 09:00-16:00"
              {...bound("window")}
            />
          </div>
        </>
      )}
    </>
  );
}
