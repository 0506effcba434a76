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

const MORE = 200;

/** On a phone each row becomes a block, with the headings beside its values. */
export function Table<Row>({ label, columns, rows, rowKey, first = 50 }: Props<Row>): JSX.Element {
  const [shown, setShown] = useState(first);
  const align = (column: Column<Row>): string | undefined =>
    column.numeric ? "number" : undefined;
  return (
    <div class="table">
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
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <button type="button" onClick={() => setShown(shown + MORE)}>
          Show more of the {thousands(rows.length)}
        </button>
      )}
    </div>
  );
}
