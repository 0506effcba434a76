import { type ComponentChildren, Fragment, type JSX } from "preact";

/** Names and values. A value that is false or empty is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
