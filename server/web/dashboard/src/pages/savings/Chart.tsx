import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";
import { dollars, projectedDollars } from "../../text/numbers";
import { drawPlot, type PlotSpec } from "./plot";

interface Props {
  title: string;
  spec: PlotSpec;
  /** The bucket that the legend reads out, and its name. */
  bucket: number;
  bucketName: string;
  isUnpriced: boolean;
  onPoint: (bucket: number | undefined) => void;
}

/** A plot and its legend. The pointer and the arrow keys choose the bucket that it reads out. */
export function Chart({
  title,
  spec,
  bucket,
  bucketName,
  isUnpriced,
  onPoint,
}: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const currentTheme = useStore(theme);
  useLayoutEffect(
    () => (holder.current ? drawPlot(holder.current, spec, onPoint) : undefined),
    [spec, onPoint, currentTheme],
  );

  const last = spec.ticks.length - 1;
  const onKeyDown = (event: KeyboardEvent): void => {
    const moves: Record<string, number> = {
      ArrowLeft: Math.max(bucket - 1, 0),
      ArrowRight: Math.min(bucket + 1, last),
      Home: 0,
      End: last,
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    onPoint(moves[event.key]);
  };
  const readings = spec.series.map(({ name, kind, micros }) => ({
    name,
    kind,
    figure:
      isUnpriced && !micros[bucket]
        ? "not priced"
        : (kind === "projected" ? projectedDollars : dollars)(micros[bucket] ?? 0),
  }));
  const spoken = readings.map(({ name, figure }) => `${name} ${figure}`).join(", ");
  return (
    <figure class="chart">
      <figcaption class="legend">
        <span class="muted">{bucketName}</span>
        {readings.map(({ name, kind, figure }) => (
          <span key={kind} class={`key ${kind}`}>
            {name} <strong>{figure}</strong>
          </span>
        ))}
      </figcaption>
      <div
        ref={holder}
        role="slider"
        tabIndex={0}
        aria-label={title}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={bucket}
        aria-valuetext={`${bucketName}: ${spoken}`}
        onKeyDown={onKeyDown}
      />
    </figure>
  );
}
