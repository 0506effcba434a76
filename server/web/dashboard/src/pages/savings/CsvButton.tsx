import type { JSX } from "preact";
import type { UsageAnswer } from "../../api/usage";
import { isSample } from "../../shell/sample";
import { usageCsv } from "./csv";

function download(answer: UsageAnswer): void {
  const words = [
    isSample ? "secateur-sample-data" : "secateur",
    answer.from.slice(0, 10),
    `by-${answer.group || answer.resolution}`,
  ];
  const link = document.createElement("a");
  link.download = `${words.join("-").replace(/[^\w-]/g, "-")}.csv`;
  link.href = URL.createObjectURL(new Blob([usageCsv(answer)], { type: "text/csv" }));
  link.click();
  URL.revokeObjectURL(link.href);
}

export function CsvButton({ answer }: { answer: UsageAnswer }): JSX.Element {
  return (
    <button type="button" onClick={() => download(answer)}>
      Download CSV
    </button>
  );
}
