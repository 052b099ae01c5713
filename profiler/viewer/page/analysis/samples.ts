// Chooses samples by thread and time, by the same rules as --thread and --range.

import type { Profile, Thread } from "../data/profile";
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

/** What to write after --thread: its name, unless only its id tells it from another. */
export function nameForChoosing(profile: Profile, thread: Thread): string {
  const isShared = profile.threads.some((other) => other !== thread && other.name === thread.name);
  return isShared && thread.tid !== "0" && !profile.isComparison ? thread.tid : thread.name;
}

/** By original stack: the chosen samples that have exactly that stack. */
export function sumSamples(
  profile: Profile,
  threads: readonly string[],
  range: Range | null,
  weightType: number,
): Sums {
  const { stack, ticks, timeNs } = profile.samples;
  const weights = profile.samples.weights[weightType];
  const [from, to] = range ?? [0, 0];
  const sums = new Sums(profile.stacks.parent.length);
  for (const thread of profile.threads) {
    if (!isChosen(thread, threads)) continue;
    const { start, end, isBefore } = thread;
    for (let row = start; row < end; row++) {
      if (range !== null && (timeNs[row] / 1e9 < from || timeNs[row] / 1e9 >= to)) continue;
      sums.addSample(stack[row], weights[row], ticks[row]);
      if (isBefore) sums.partBefore().addSample(stack[row], weights[row], ticks[row]);
    }
  }
  return sums;
}
