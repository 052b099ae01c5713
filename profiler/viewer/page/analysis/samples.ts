// Chooses samples by thread, time, label and state, by the same rules as the command's flags.
// A choice is a column of weights, in which a row that is left out weighs nothing.

import { type Profile, type Thread, variancesOf } from "../data/profile";
import { waitsInState } from "../data/waits";
import { Sums } from "./sums";

/** Seconds since the start of the recording: from <= time < to. */
export type Range = readonly [from: number, to: number];

/** Null if there is no such range. --range takes no negative time, so one leaves the start open. */
export function rangeBetween(from: number, to: number): Range | null {
  return from < to && to > 0 ? [from < 0 ? -Infinity : from, to] : null;
}

/** `names` holds names or ids. None chooses every thread. */
export function isChosen(thread: Thread, names: readonly string[]): boolean {
  return names.length === 0 || names.includes(thread.name) || names.includes(thread.tid);
}

/** A label set's members. */
export function labelsOf({ labelSets, strings }: Profile, set: number): [string, string][] {
  const ids = labelSets[set];
  return Array.from({ length: ids.length / 2 }, (_, i) => [
    strings[ids[2 * i]],
    strings[ids[2 * i + 1]],
  ]);
}

/** Keeps the rows whose entry in `keys` is marked in `isKept`. */
function keepRows(weights: Float64Array, keys: Int32Array, isKept: boolean[]): Float64Array {
  return weights.map((weight, row) => (isKept[keys[row]] ? weight : 0));
}

/** Keeps the rows that have all of `labels`, each written KEY=VALUE, and one of `vmStates`. */
export function keepLabelsAndVmStates(
  profile: Profile,
  weights: Float64Array,
  labels: readonly string[],
  vmStates: readonly string[],
): Float64Array {
  let kept = weights;
  if (labels.length > 0) {
    const hasAll = profile.labelSets.map((_, set) => {
      const members = labelsOf(profile, set).map((pair) => pair.join("="));
      return labels.every((label) => members.includes(label));
    });
    kept = keepRows(kept, profile.samples.labelSet, hasAll);
  }
  if (vmStates.length > 0) {
    const wanted = vmStates.map((name) => name.toLowerCase());
    const isWanted = profile.strings.map((name) => wanted.includes(name.toLowerCase()));
    kept = keepRows(kept, profile.samples.vmState, isWanted);
  }
  return kept;
}

export function keepThreadStates(
  profile: Profile,
  weights: Float64Array,
  states: readonly string[],
): Float64Array {
  if (states.length === 0) return weights;
  const waits = states.flatMap((name) => waitsInState(profile, name));
  const isWanted = Array.from(profile.waitOfStack, (wait) => waits.includes(wait));
  return keepRows(weights, profile.samples.stack, isWanted);
}

/** A wait keeps the part of its weight that lies in the range. */
export function keepRange(profile: Profile, weights: Float64Array, range: Range | null) {
  if (range === null) return weights;
  const [from, to] = range;
  const [fromNs, toNs] = range.map((seconds) => Math.round(seconds * 1e9));
  const { timeNs } = profile.samples;
  const kept = new Float64Array(weights.length);
  for (let row = 0; row < kept.length; row++) {
    const start = timeNs[row];
    const length = profile.waitLengthNs(row);
    if (length > 0) {
      const inside = Math.max(0, Math.min(start + length, toNs) - Math.max(start, fromNs));
      kept[row] = inside === length ? weights[row] : (weights[row] / length) * inside;
    } else if (start / 1e9 >= from && start / 1e9 < to) kept[row] = weights[row];
  }
  return kept;
}

/** The samples of some threads, with the weights that the filters have left them. */
export interface Choice {
  threads: readonly Thread[];
  weightType: number;
  weights: Float64Array;
}

/** Sums the samples by their entry in `keys`, which has a number below `keyCount` for each. */
export function sumSamples(
  profile: Profile,
  { threads, weightType, weights }: Choice,
  keys: Int32Array,
  keyCount: number,
): Sums {
  const whole = profile.samples.weights[weightType];
  const variances = variancesOf(profile, weightType);
  const sums = new Sums(keyCount);
  for (const { start, end, isBefore } of threads) {
    for (let row = start; row < end; row++) {
      if (weights[row] === 0) continue;
      let ticks = profile.samples.ticks[row];
      // A wait that the range has cut keeps its share of the ticks.
      if (weights[row] !== whole[row]) {
        ticks = Math.max(1, Math.round((ticks / whole[row]) * weights[row]));
      }
      sums.addSample(keys[row], weights[row], ticks);
      if (isBefore) sums.partBefore().addSample(keys[row], weights[row], ticks);
      if (variances === null) continue;
      const variance = (variances[row] * weights[row]) / whole[row];
      sums.addVariance(keys[row], variance);
      if (isBefore) sums.partBefore().addVariance(keys[row], variance);
    }
  }
  return sums;
}
