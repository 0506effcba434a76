import type { UsageAnswer } from "../../protos";
import { type Params, route } from "../../state/route";
import { isSample } from "../../state/server";
import { askWithCsv, type CsvPart } from "./figures";

function fileName({ from, group, resolution }: UsageAnswer, { hosts, labels }: Params): string {
  const words = [
    isSample ? "secateur-sample-data" : "secateur",
    from.slice(0, 10),
    `by-${group || resolution}`,
    hosts?.replace(/!=?/g, "-not-"),
    labels === "now" && "todays-labels",
  ];
  const name = words
    .filter(Boolean)
    .join("-")
    .replace(/[^\p{L}\p{N}_]+/gu, "-");
  return `${name.slice(0, 200).replace(/-$/, "")}.csv`;
}

/** Saves the selection of this moment as a CSV file. */
export async function download(part: CsvPart): Promise<void> {
  const { params } = route.value;
  const { answer, csv } = await askWithCsv(params, part);
  const link = document.createElement("a");
  link.download = fileName(answer, params);
  link.href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  link.click();
  // A browser may read it only after it has asked where to save.
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
}
