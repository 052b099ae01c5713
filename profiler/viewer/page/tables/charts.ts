// Small SVG charts. Each mark has a tooltip with its exact figures.

import { type Child, clamp, el, svg } from "../ui/dom";

const [WIDTH, HEIGHT] = [360, 190];
const PLOT = { left: 52, right: WIDTH - 12, top: 10, bottom: HEIGHT - 40 };

/** A label, and its place along an axis from 0 to 1. */
export type Tick = [label: string, at: number];

const xAt = (at: number) => PLOT.left + at * (PLOT.right - PLOT.left);
const yAt = (at: number) => PLOT.bottom - at * (PLOT.bottom - PLOT.top);

interface Frame {
  title: string;
  xTitle: string;
  xTicks: Tick[];
  yTicks: Tick[];
  legend?: Child[];
}

function chart({ title, xTitle, xTicks, yTicks, legend = [] }: Frame, marks: SVGElement[]) {
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ...yTicks.flatMap(([label, at]) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: yAt(at), y2: yAt(at) }),
      svg("text", { class: "y", x: PLOT.left - 6, y: yAt(at) + 4 }, label),
    ]),
    ...xTicks.map(([label, at]) => svg("text", { x: xAt(at), y: PLOT.bottom + 15 }, label)),
    svg("text", { x: xAt(0.5), y: HEIGHT - 6 }, xTitle),
    ...marks,
  );
  return el("figure", {}, el("figcaption", {}, el("b", {}, title), ...legend), picture);
}

export interface Bin {
  label: string;
  measured: number;
  ideal: number;
}

/** From 10 ** lowest to 10 ** highest. */
export interface LogScale {
  lowest: number;
  highest: number;
  format(value: number): string;
}

/** Measured bars beside ideal ones. A bad hash is off by orders of magnitude, hence the scale. */
export function barChart(title: string, xTitle: string, bins: Bin[], scale: LogScale): HTMLElement {
  const decades = scale.highest - scale.lowest;
  const heightOf = (value: number) => clamp((Math.log10(value) - scale.lowest) / decades, 0, 1);
  const step = 1 / bins.length;
  const width = Math.min(22, 0.4 * (xAt(step) - xAt(0)));
  const bars = bins.flatMap((bin, index) =>
    (["measured", "ideal"] as const).map((series, side) => {
      const y = yAt(heightOf(bin[series]));
      const x = xAt((index + 0.5) * step) + (side - 1) * width;
      const tooltip = svg("title", {}, `${bin.label}: ${series} ${scale.format(bin[series])}`);
      return svg("rect", { class: series, x, y, width, height: PLOT.bottom - y }, tooltip);
    }),
  );
  const labelEvery = Math.ceil(bins.length / 10);
  const frame: Frame = {
    title,
    xTitle,
    xTicks: bins
      .map(({ label }, index): Tick => [label, (index + 0.5) * step])
      .filter((_, index) => (bins.length - 1 - index) % labelEvery === 0),
    yTicks: Array.from({ length: decades + 1 }, (_, i) => [
      scale.format(10 ** (scale.lowest + i)),
      i / decades,
    ]),
    legend: ["measured", "ideal"].map((series) =>
      el("span", {}, el("span", { class: `swatch ${series}` }), series),
    ),
  };
  return chart(frame, bars);
}

export interface LoadPoint {
  size: number;
  load: number;
  note: string;
}

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact" });

export function loadChart(title: string, points: LoadPoint[]): HTMLElement {
  const decades = Math.max(1, ...points.map(({ size }) => Math.ceil(Math.log10(size))));
  const placeOf = ({ size, load }: LoadPoint) => ({
    cx: xAt(Math.log10(Math.max(1, size)) / decades),
    cy: yAt(load),
  });
  const line = points.map(placeOf).map(({ cx, cy }) => `${cx},${cy}`);
  const dots = points.map((point) =>
    svg("circle", { class: "measured", r: 2.5, ...placeOf(point) }, svg("title", {}, point.note)),
  );
  const frame: Frame = {
    title,
    xTitle: "entries",
    xTicks: Array.from({ length: decades + 1 }, (_, i) => [COMPACT.format(10 ** i), i / decades]),
    yTicks: [0, 0.25, 0.5, 0.75, 1].map((load) => [`${100 * load}%`, load]),
  };
  return chart(frame, [svg("polyline", { points: line.join(" ") }), ...dots]);
}
