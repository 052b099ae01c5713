// One thread's stacks in the order of time. Samples that follow each other and pass through one
// call node make one call. Sampling cannot see that a function returned and was called again
// between two samples.

import type { Profile } from "../data/profile";
import type { Range } from "./samples";
import { runLengths, type Track } from "./tracks";
import { NO_NODE, ROOT } from "./tree";
import type { View } from "./view";

export interface Call {
  /** In the upright tree; NO_NODE for a run of calls that are each too short to draw. */
  node: number;
  startNs: number;
  endNs: number;
}

/** The stretches of time that a track's samples stand for, in order. */
function stretchesOf(profile: Profile, view: View, { parts }: Track) {
  const { stack, timeNs } = profile.samples;
  const { weights, weightType } = view.choice;
  const rows: number[] = [];
  for (const { start, end } of parts) {
    for (let row = start; row < end; row++) {
      if (weights[row] > 0 && view.stacks.leaf[stack[row]] !== 0) rows.push(row);
    }
  }
  const runLengthNs = runLengths(profile, weightType);
  const endOf = (row: number) => timeNs[row] + profile.waitLengthNs(row);
  const lengthOf = (row: number) => profile.waitLengthNs(row) || runLengthNs(row);
  return { rows: rows.sort((a, b) => endOf(a) - endOf(b)), endOf, lengthOf };
}

/** By node: how many callers it has. The root has -1. */
export function depthsOf(parent: Int32Array): Int32Array {
  const depths = new Int32Array(parent.length).fill(-1);
  for (let node = 1; node < parent.length; node++) depths[node] = depths[parent[node]] + 1;
  return depths;
}

/**
 * For each depth, the calls within `span` from left to right. Calls shorter than `shortestNs` are
 * joined into runs, so a level has about as many entries as the chart has pixels.
 */
export function callsInTimeOrder(
  profile: Profile,
  view: View,
  depths: Int32Array,
  track: Track,
  span: Range,
  shortestNs: number,
): Call[][] {
  const { parent, nodeOfRow } = view.upright;
  const levels: Call[][] = [];
  const openNodes: number[] = [];
  const openSince: number[] = [];
  let now = -Infinity;

  const closeTo = (depth: number) => {
    while (openNodes.length > depth) {
      const level = levels[openNodes.length - 1];
      const node = openNodes.pop() ?? ROOT;
      const startNs = openSince[openNodes.length];
      const last = level.at(-1);
      if (now - startNs >= shortestNs) level.push({ node, startNs, endNs: now });
      else if (last?.node === NO_NODE && startNs - last.endNs < shortestNs) last.endNs = now;
      else level.push({ node: NO_NODE, startNs, endNs: now });
    }
  };

  const { rows, endOf, lengthOf } = stretchesOf(profile, view, track);
  const periodNs = profile.recordings.at(track.parts[0].isBefore ? 0 : -1)?.periodNs || Infinity;
  let lastLength = 0;
  for (const row of rows) {
    const length = lengthOf(row);
    let start = Math.max(endOf(row) - length, span[0] * 1e9);
    // Ticks never come exactly on time, so a gap of under half a tick is none.
    if (start - now > Math.min(length, lastLength, periodNs) / 2) closeTo(0);
    else start = now;
    lastLength = length;

    const leaf = nodeOfRow[view.stacks.leaf[profile.samples.stack[row]]];
    let shared = leaf;
    while (shared !== ROOT && openNodes[depths[shared]] !== shared) shared = parent[shared];
    closeTo(depths[shared] + 1);
    while (levels.length <= depths[leaf]) levels.push([]);
    while (openNodes.length <= depths[leaf]) {
      openSince[openNodes.length] = start;
      openNodes.push(ROOT);
    }
    for (let node = leaf; node !== shared; node = parent[node]) openNodes[depths[node]] = node;
    now = Math.max(start, Math.min(endOf(row), span[1] * 1e9));
  }
  closeTo(0);
  return levels;
}
