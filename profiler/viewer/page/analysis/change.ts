// How an amount differs between the two profiles of a comparison.

import type { Amount } from "./sums";

export interface Change {
  before: number;
  after: number;
  delta: number;
  /** Sampling alone could explain it. */
  isNoise: boolean;
}

export function changeOf(amount: Amount, whole: Amount): Change {
  const before = amount.weightBefore;
  const after = amount.weight - before;
  return { before, after, delta: after - before, isNoise: whole.ticks === 0 };
}
