// Tells waits from running samples, by the rules of profiler/model/waits.h.

import type { ProfileHeader } from "./profile";

/** Stands in place of a wait's category. */
export const RUNNING = 0;

interface Tables extends ProfileHeader {
  functions: { name: Int32Array };
  frames: { func: Int32Array };
  stacks: { frame: Int32Array };
  samples: { stack: Int32Array; weights: Float64Array[] };
}

export interface Waits {
  /** By stack: the category of its wait, or RUNNING. */
  waitOfStack: Uint8Array;
  hasWaits: boolean;
  /** How long a row lasts after its time. This is 0 for a row that was running. */
  waitLengthNs(row: number): number;
}

export function findWaits(tables: Tables): Waits {
  const { strings, functions, frames, stacks, samples } = tables;
  const categories = new Map(tables.waitKinds.map(({ frame, category }) => [frame, category]));
  const waitOfFunction = functions.name.map((name) =>
    strings[name].startsWith("[") ? (categories.get(strings[name]) ?? RUNNING) : RUNNING,
  );
  const waitOfStack = new Uint8Array(stacks.frame.length);
  for (let stack = 1; stack < waitOfStack.length; stack++) {
    waitOfStack[stack] = waitOfFunction[frames.func[stacks.frame[stack]]];
  }
  const times = samples.weights.filter((_, i) => tables.weightTypes[i].unit === "nanoseconds");
  const hasWaits = waitOfStack.some((wait) => wait !== RUNNING);
  return {
    waitOfStack,
    hasWaits,
    waitLengthNs(row) {
      let length = 0;
      if (!hasWaits || waitOfStack[samples.stack[row]] === RUNNING) return length;
      for (const column of times) length = Math.max(length, column[row]);
      return length;
    },
  };
}

/** The name of a category of wait, or of RUNNING, as --thread-state takes it. */
export function stateOf({ waitKinds }: ProfileHeader, wait: number): string {
  return waitKinds.find(({ category }) => category === wait)?.state ?? "running";
}

/** The categories that a name covers: "blocked" covers every cause. None if it is no state's. */
export function waitsInState({ waitKinds }: ProfileHeader, name: string): number[] {
  if (name === "running") return [RUNNING];
  return waitKinds
    .filter(({ state }) => state === name || (name === "blocked" && state !== "runnable"))
    .map(({ category }) => category);
}
