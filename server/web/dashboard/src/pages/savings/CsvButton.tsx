import type { JSX } from "preact";
import { useAction } from "../../state/action";
import { Alert } from "../../ui/Alert";
import { applyTyping } from "../../ui/Filters";
import { download } from "./download";
import type { CsvPart } from "./figures";

export function CsvButton({ part }: { part: CsvPart }): JSX.Element {
  const action = useAction();
  return (
    <>
      <Alert text={action.error} />
      <button
        type="button"
        // Leaving a filter draws the page again, which could move this from under the pointer.
        onMouseDown={(event) => event.preventDefault()}
        onClick={() => {
          applyTyping();
          action.run(() => download(part));
        }}
      >
        Download CSV
      </button>
    </>
  );
}
