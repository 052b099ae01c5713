// A view's samples by the value of a label, by VM state or by thread state.

import { CATEGORY_NAMES, type Profile } from "../data/profile";
import { RUNNING } from "../data/waits";
import { type Choice, labelsOf, sumSamples } from "./samples";
import { Sums } from "./sums";
import { isInView, type View } from "./view";

/** "thread-state", "vm-state", or "label:" and a key. */
export type Grouping = string;

/** Null if the grouping is not by a label. */
export function labelKeyOf(grouping: Grouping): string | null {
  return grouping.startsWith("label:") ? grouping.slice("label:".length) : null;
}

export interface Groups {
  /** The value of each row of `sums`; null for samples that have none. */
  values: (string | null)[];
  sums: Sums;
}

const knownGroupings = new WeakMap<Profile, Grouping[]>();

/** Those that tell something about this profile. */
export function groupingsOf(profile: Profile): Grouping[] {
  let groupings = knownGroupings.get(profile);
  if (groupings === undefined) {
    const keys = new Set(allLabels(profile).map(([key]) => `label:${key}`));
    groupings = [...keys].sort();
    if (profile.samples.vmState.some((state) => state !== 0)) groupings.push("vm-state");
    if (profile.hasWaits) groupings.push("thread-state");
    knownGroupings.set(profile, groupings);
  }
  return groupings;
}

/** Every key and value that some sample has, perhaps more than once. */
export function allLabels(profile: Profile): [string, string][] {
  return profile.labelSets.flatMap((_, set) => labelsOf(profile, set));
}

/** Sums by `keys` the samples of `choice` that the view's transforms and search leave. */
function sumInView(profile: Profile, view: View, choice: Choice, keys: Int32Array, count: number) {
  const { stack } = profile.samples;
  const weights = choice.weights.map((weight, row) => (isInView(view, stack[row]) ? weight : 0));
  const sums = sumSamples(profile, { ...choice, weights }, keys, count);
  sums.scaleBefore(view.scale);
  return sums;
}

/** By category of wait, with running samples in row RUNNING. */
export function sumByWait(profile: Profile, view: View, choice: Choice): Sums {
  const waits = profile.samples.stack.map((stack) => profile.waitOfStack[stack]);
  return sumInView(profile, view, choice, waits, CATEGORY_NAMES.length);
}

/** In the page, "blocked" covers every cause, so the category of that name gets another. */
export function categoryName(category: number): string {
  return CATEGORY_NAMES[category] === "blocked" ? "cause unknown" : CATEGORY_NAMES[category];
}

export function waitName(wait: number): string {
  return wait === RUNNING ? "running" : categoryName(wait);
}

export function groupsOf(profile: Profile, view: View, grouping: Grouping): Groups {
  const { samples, strings, labelSets } = profile;
  if (grouping === "thread-state") {
    const values = CATEGORY_NAMES.map((_, wait) => waitName(wait));
    return { values, sums: sumByWait(profile, view, view.choice) };
  }
  const key = labelKeyOf(grouping);
  const [keys, count] =
    key === null ? [samples.vmState, strings.length] : [samples.labelSet, labelSets.length];
  const parts = sumInView(profile, view, view.choice, keys, count);
  const rowOfValue = new Map<string | null, number>();
  const sums = new Sums(count);
  for (const part of parts.usedRows()) {
    const value =
      key === null
        ? strings[part] || null
        : (labelsOf(profile, part).find(([found]) => found === key)?.[1] ?? null);
    const row = rowOfValue.get(value) ?? rowOfValue.size;
    rowOfValue.set(value, row);
    sums.add(row, parts, part);
  }
  return { values: [...rowOfValue.keys()], sums };
}
