import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { thousands } from "../text/numbers";

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => ComponentChildren;
  numeric?: boolean;
}

interface Props<Row> {
  label: string;
  /** The first names its row. */
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string;
  /** How many rows to draw before the reader asks for more. */
  first?: number;
}

/** A column of figures. */
export function figure<Row>(heading: string, cell: Column<Row>["cell"]): Column<Row> {
  return { heading, numeric: true, cell };
}

export const MORE_ROWS = 200;
const MANY_COLUMNS = 6;

/** `left` is the number of rows that are not shown, if that is known. */
export function ShowMore({ left, onClick }: { left?: number; onClick: () => void }): JSX.Element {
  return (
    <button type="button" class="more" onClick={onClick}>
      Show more{left && ` (${thousands(left)} left)`}
    </button>
  );
}

/** Where its columns do not fit, each row becomes a block, with the headings beside its values. */
export function Table<Row>({ label, columns, rows, rowKey, first = 50 }: Props<Row>): JSX.Element {
  const [shown, setShown] = useState(first);
  const align = (column: Column<Row>): string | undefined =>
    column.numeric ? "number" : undefined;
  return (
    <div class={columns.length >= MANY_COLUMNS ? "table many" : "table"}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.heading} scope="col" class={align(column)}>
                {column.heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td key={column.heading} data-heading={column.heading} class={align(column)}>
                  <div>{column.cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <ShowMore left={rows.length - shown} onClick={() => setShown(shown + MORE_ROWS)} />
      )}
    </div>
  );
}
