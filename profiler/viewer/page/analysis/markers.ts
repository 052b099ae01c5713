// Markers have no labels. As with --label, a filter keeps one only if its thread's samples show that
// it belongs to the wanted value, and to no other.

import type { Marker, Profile, Thread } from "../data/profile";
import { labelsOf } from "./samples";

/** The index of the first time that is not before `time`. */
function firstFrom(times: Float64Array, time: number): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function keepLabel(profile: Profile, thread: Thread, markers: Marker[], label: string): Marker[] {
  if (markers.length === 0) return markers;
  const key = label.slice(0, label.indexOf("="));
  const ofSet = profile.labelSets.map((_, set) =>
    labelsOf(profile, set)
      .find(([found]) => found === key)
      ?.join("="),
  );
  const { timeNs, labelSet } = profile.samples;
  const timesWhere = (test: (found: string | undefined) => boolean) =>
    timeNs
      .subarray(thread.start, thread.isTimed ? thread.end : thread.start)
      .filter((_, i) => test(ofSet[labelSet[thread.start + i]]))
      .sort();
  const all = timesWhere(() => true);
  const wanted = timesWhere((found) => found === label);
  const others = timesWhere((found) => found !== undefined && found !== label);
  return markers.filter(({ startNs, endNs }) => {
    let [first, last] = [startNs, endNs === null ? startNs : endNs - 1];
    const hasOne = (times: Float64Array) => times[firstFrom(times, first)] <= last;
    if (!hasOne(all)) {
      // The samples on both sides speak for it.
      const next = firstFrom(all, first);
      [first, last] = [all[next - 1] ?? first, all[next] ?? last];
    }
    return hasOne(wanted) && !hasOne(others);
  });
}

/** Each label is written KEY=VALUE. */
export function markersWithLabels(profile: Profile, thread: Thread, labels: readonly string[]) {
  return labels.reduce((kept, label) => keepLabel(profile, thread, kept, label), thread.markers);
}
