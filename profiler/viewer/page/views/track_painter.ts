// Draws one thread's activity over time: its samples stacked by category, and its markers.

import type { Range } from "../analysis/samples";
import { runLengths, type Track } from "../analysis/tracks";
import { NO_NODE } from "../analysis/tree";
import { CATEGORY_NAMES, isThreadTime, type Marker } from "../data/profile";
import type { Session } from "../state/session";
import { colour } from "../ui/theme";

export const MARKER_HEIGHT = 6;
const COLUMN_WIDTH = 2;
/** The categories, after the samples of the selected node. */
const LAYERS = ["accent", ...CATEGORY_NAMES.map((_, category) => `category-${category}`)];
const HIDDEN = 255;

/** By original stack: the layer that its samples are drawn in. */
export function layersOfStacks({ view, selectedNode }: Session): Uint8Array {
  const { leaf, category } = view.stacks;
  const selected = selectedNode === NO_NODE ? null : view.tree.contributors(selectedNode);
  const layers = new Uint8Array(leaf.length);
  for (let stack = 0; stack < leaf.length; stack++) {
    const row = leaf[stack];
    if (row === 0) layers[stack] = HIDDEN;
    else layers[stack] = selected?.[view.upright.nodeOfRow[row]] ? 0 : 1 + category[row];
  }
  return layers;
}

/**
 * The height of each layer in each column, where 1 fills the track. A sample of time is spread
 * over the time that it stands for, so a busy thread fills its track. Other weights, and times that
 * may overlap, are scaled to the largest column.
 */
function stackColumns(
  session: Session,
  track: Track,
  layers: Uint8Array,
  span: Range,
  columns: number,
): Float64Array {
  const { profile, state } = session;
  const { stack, timeNs } = profile.samples;
  const weight = session.view.timelineWeights;
  const isTime = session.unit === "nanoseconds";
  const runLengthNs = runLengths(profile, state.weight);
  const columnsPerNs = columns / ((span[1] - span[0]) * 1e9);
  const startNs = span[0] * 1e9;
  const heights = new Float64Array(columns * LAYERS.length);
  for (const thread of track.parts) {
    for (let row = thread.start; row < thread.end; row++) {
      const layer = layers[stack[row]];
      if (layer === HIDDEN || weight[row] <= 0) continue;
      // A wait begins at its time, and a running sample ends there.
      const waitNs = profile.waitLengthNs(row);
      const end = (timeNs[row] + waitNs - startNs) * columnsPerNs;
      const length = (waitNs || runLengthNs(row)) * columnsPerNs || 1;
      const height = isTime ? 1 : weight[row] / length;
      const last = Math.min(end, columns);
      for (let at = Math.max(0, end - length); at < last; at = Math.floor(at) + 1) {
        const column = Math.floor(at);
        heights[column * LAYERS.length + layer] += (Math.min(last, column + 1) - at) * height;
      }
    }
  }
  if (isTime && isThreadTime(profile, state.weight)) return heights;
  const sums = Array.from({ length: columns }, (_, column) => columnSum(heights, column));
  const tallest = Math.max(Number.MIN_VALUE, ...sums);
  return heights.map((height) => height / tallest);
}

function columnSum(heights: Float64Array, column: number): number {
  const start = column * LAYERS.length;
  return heights.subarray(start, start + LAYERS.length).reduce((sum, height) => sum + height);
}

/** Its left edge and its width, in a track that is `width` wide. */
export function markerExtent(marker: Marker, span: Range, width: number): [number, number] {
  const x = (ns: number) => ((ns / 1e9 - span[0]) / (span[1] - span[0])) * width;
  return [x(marker.startNs), Math.max(2, x(marker.endNs ?? marker.startNs) - x(marker.startNs))];
}

export interface TrackArea {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  span: Range;
}

export function paintTrack(area: TrackArea, session: Session, track: Track, layers: Uint8Array) {
  const { context, width, span } = area;
  const columns = Math.ceil(width / COLUMN_WIDTH);
  const heights = stackColumns(session, track, layers, span, columns);
  const room = area.height - MARKER_HEIGHT - 1;
  for (let column = 0; column < columns; column++) {
    const start = column * LAYERS.length;
    const sum = columnSum(heights, column);
    let bottom = area.height;
    LAYERS.forEach((variable, layer) => {
      const height = (heights[start + layer] / Math.max(1, sum)) * room;
      if (height === 0) return;
      bottom -= height;
      context.fillStyle = colour(variable);
      context.fillRect(column * COLUMN_WIDTH, bottom, COLUMN_WIDTH, height);
    });
  }

  context.fillStyle = colour("marker");
  for (const marker of track.markers) {
    const [left, length] = markerExtent(marker, span, width);
    context.fillRect(left, 1, length, MARKER_HEIGHT - 2);
  }
}
