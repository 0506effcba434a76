// All that knows uPlot. The x axis counts buckets, which the server has cut in the right time zone.
import uPlot from "uplot";
import { briefDollars } from "../../text/numbers";
import type { Mark } from "./marks";

export interface Series {
  name: string;
  /** The CSS variable of its colour. What is projected is a dashed line, and the rest are bars. */
  kind: "net" | "gross" | "projected" | "spend";
  micros: number[];
}

export interface PlotSpec {
  /** One for each bucket. */
  ticks: string[];
  /** Each is drawn from zero, over those before it: nothing is stacked. */
  series: Series[];
  marks: Mark[];
}

const HEIGHT = 230;
const FONT = "Inter, system-ui, sans-serif";

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function stylesOf({ kind }: Series): uPlot.Series[] {
  if (kind === "projected") {
    // The halo keeps the line legible over the bars.
    const halo = { stroke: colour("surface"), width: 5, points: { show: false } };
    const points = { show: true, size: 7, width: 2, fill: colour("surface") };
    const dash = [5, 4].map((length) => length * uPlot.pxRatio);
    return [halo, { stroke: colour(kind), width: 2, dash, points }];
  }
  const paths = uPlot.paths.bars?.({ size: [0.72, 48] });
  const bars = (fill: string): uPlot.Series => ({ fill, width: 0, points: { show: false }, paths });
  return kind === "net" ? [bars(colour(kind)), bars(colour("bad"))] : [bars(colour(kind))];
}

/** One run of values for each of stylesOf. */
function valuesOf({ kind, micros }: Series): (number | null)[][] {
  const those = (wanted: (value: number) => boolean) =>
    micros.map((value) => (wanted(value) ? value : null));
  if (kind === "projected") return [those(Boolean), those(Boolean)];
  return kind === "net" ? [those((value) => value >= 0), those((value) => value < 0)] : [micros];
}

function drawMarks(plot: uPlot, marks: Mark[]): void {
  const { ctx, bbox } = plot;
  const unit = uPlot.pxRatio;
  ctx.save();
  ctx.font = `600 ${10 * unit}px ${FONT}`;
  ctx.textAlign = "center";
  ctx.textBaseline = "middle";
  for (const { position, status } of marks) {
    const x = Math.round(plot.valToPos(position, "x", true));
    const y = bbox.top - 12 * unit;
    ctx.fillStyle = colour("muted");
    ctx.fillRect(x, y, unit, bbox.top + bbox.height - y);
    ctx.beginPath();
    ctx.arc(x, y, 9 * unit, 0, 2 * Math.PI);
    ctx.fill();
    ctx.fillStyle = colour("surface");
    ctx.fillText(String(status.rollout.id), x, y + unit / 2);
  }
  ctx.restore();
}

function moneyRange(_: uPlot, least: number, most: number): uPlot.Range.MinMax {
  return least === 0 && most === 0
    ? [0, 1e6]
    : [Math.min(least, 0) * 1.08, Math.max(most, 0) * 1.08];
}

/** Draws into `element`, following its width. Returns the function that takes it away. */
export function drawPlot(
  element: HTMLElement,
  { ticks, series, marks }: PlotSpec,
  onPoint: (bucket: number | undefined) => void,
): () => void {
  const axis = { stroke: colour("muted"), font: `12px ${FONT}`, ticks: { show: false } };
  const options: uPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [24, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: { x: { time: false, range: [-0.5, ticks.length - 0.5] }, y: { range: moneyRange } },
    axes: [
      {
        ...axis,
        size: 28,
        space: 60,
        grid: { show: false },
        incrs: [1, 2, 3, 4, 7, 14, 30, 60, 120],
        values: (_, splits) => splits.map((bucket) => ticks[bucket] ?? ""),
      },
      {
        ...axis,
        size: 56,
        space: 36,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, splits) => splits.map(briefDollars),
      },
    ],
    series: [{}, ...series.flatMap(stylesOf)],
    hooks: {
      draw: [(plot) => drawMarks(plot, marks)],
      setCursor: [(plot) => onPoint(plot.cursor.idx ?? undefined)],
    },
  };
  const values = series.flatMap(valuesOf);
  const plot = new uPlot(options, [ticks.map((_, bucket) => bucket), ...values], element);
  // An observer also reports the size that it starts with, which is drawn already.
  const resizing = new ResizeObserver(() => {
    if (plot.width !== element.clientWidth)
      plot.setSize({ width: element.clientWidth, height: HEIGHT });
  });
  resizing.observe(element);
  return () => {
    resizing.disconnect();
    plot.destroy();
  };
}
