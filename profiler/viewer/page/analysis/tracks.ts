// A track is one thread as its user knows it. A recording of several modes keeps a thread's kinds
// of samples apart, under one name and id; they share a track.

import type { Marker, Profile, Thread } from "../data/profile";
import { markersWithLabels } from "./markers";
import { isInView, type View } from "./view";

export interface Track {
  parts: Thread[];
  /** The thread's name, with as much as it takes to tell it from the other tracks. */
  title: string;
  /** What to write after --thread: its name, unless only its id tells it from another. */
  choosingName: string;
  /** The column is wall time, and the thread did nothing but wait for work. */
  isIdle: boolean;
  /** Those that belong to the chosen labels. */
  markers: Marker[];
}

function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => unknown[]): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

function tellApart(profile: Profile, namesakes: Track[]): void {
  for (const side of groupBy(namesakes, ({ parts }) => [parts[0].isBefore])) {
    if (side.length === 1) continue;
    const hasOwnIds = new Set(side.map(({ parts }) => parts[0].tid)).size === side.length;
    for (const [index, track] of side.entries()) {
      const { tid, pid } = track.parts[0];
      track.title += hasOwnIds
        ? ` · ${tid}`
        : ` · ${pid === "0" ? `#${index + 1}` : `${pid}/${tid}`}`;
      // The two runs of a comparison share names, but not ids.
      if (tid !== "0" && !profile.isComparison) track.choosingName = tid;
    }
  }
}

/** Every thread's track, in the order of the file. */
function allTracks(profile: Profile, weightType: number, labels: readonly string[]): Track[] {
  const isWall = profile.weightTypes[weightType].type === "wall";
  const tracks = groupBy(profile.threads, ({ isBefore, pid, tid, name }) => [
    isBefore,
    pid,
    tid,
    name,
  ]).map((parts) => ({
    parts,
    title: parts[0].name,
    choosingName: parts[0].name,
    isIdle: isWall && parts.some(({ isIdle }) => isIdle),
    markers: parts.flatMap((part) => markersWithLabels(profile, part, labels)),
  }));
  for (const namesakes of groupBy(tracks, ({ title }) => [title])) tellApart(profile, namesakes);
  return tracks;
}

/** The tracks that have something to show in this column. The idle ones come last. */
export function shownTracks(
  profile: Profile,
  weightType: number,
  labels: readonly string[],
): Track[] {
  return allTracks(profile, weightType, labels)
    .filter(({ parts }) =>
      parts.some(({ markers, weighs }) => markers.length > 0 || weighs[weightType]),
    )
    .sort((a, b) => Number(a.isIdle) - Number(b.isIdle));
}

/** What the track would weigh in the view, if it were chosen. */
export function trackWeight(profile: Profile, view: View, { parts }: Track): number {
  const { weights } = view.choice;
  const { stack } = profile.samples;
  let sum = 0;
  for (const { start, end } of parts) {
    for (let row = start; row < end; row++) {
      if (weights[row] !== 0 && isInView(view, stack[row])) sum += weights[row];
    }
  }
  return parts[0].isBefore ? sum * view.scale : sum;
}

/** Gives how long a row that was running stands for, before its time, or 0 if that is not known. */
export function runLengths(profile: Profile, weightType: number): (row: number) => number {
  const { weights, ticks } = profile.samples;
  const isTime = profile.weightTypes[weightType].unit === "nanoseconds";
  const [column, scale] = isTime
    ? [weights[weightType], 1]
    : [ticks, profile.recordings[0].periodNs];
  return (row) => column[row] * scale;
}
