import type { JSX } from "preact";
import { useQuery } from "../state/query";

import { isSample } from "./sample";

/** What holds for every page. */
export function Banners(): JSX.Element {
  const halt = useQuery("ListLists", {}, 30).data?.halt ?? "HALT_UNSPECIFIED";
  return (
    <>
      {isSample && (
        <p class="banner warn">
          <strong>Sample data.</strong> This fleet and its figures are made up. Run{" "}
          <code>secateur up</code> to see your own.
        </p>
      )}
      {halt !== "HALT_UNSPECIFIED" && (
        <p class="banner bad" role="status">
          <strong>The fleet is halted.</strong>{" "}
          {halt === "HALT_STRICT" ? "Every request goes untouched" : "Lists are only observed"}, and
          rollouts are paused. <code>secateur halt --undo</code> ends the halt.
        </p>
      )}
    </>
  );
}
