// How an amount differs between the two profiles of a comparison. Noise is judged as in
// profiler/analysis/sampling_noise.cc, which gives the reasons.

import type { CallTree } from "./call_tree";
import type { Amount } from "./sums";
import { ROOT } from "./tree";

export interface Change {
  before: number;
  after: number;
  delta: number;
  /** Sampling alone could explain it. */
  isNoise: boolean;
}

export type Judge = (amount: Amount) => Change;

/** Subtracting leaves a rounding error where one profile has it all. */
export function weightAfter({ weight, weightBefore }: Amount): number {
  return Math.abs(weight - weightBefore) <= 1e-12 * Math.abs(weight) ? 0 : weight - weightBefore;
}

/** Before and after: the variance that each unit of weight brings, or null without samples. */
function periodsOf(amount: Amount, hasVariances: boolean): (number | null)[] {
  const period = (weight: number, ticks: number, variance: number) => {
    if (weight === 0) return null;
    if (hasVariances) return Math.max(0, variance) / Math.abs(weight);
    return ticks === 0 ? null : Math.abs(weight) / ticks;
  };
  const { ticks, variance, weightBefore, ticksBefore, varianceBefore } = amount;
  return [
    period(weightBefore, ticksBefore, varianceBefore),
    period(weightAfter(amount), ticks - ticksBefore, variance - varianceBefore),
  ];
}

export function judgeOf(tree: CallTree, hasVariances: boolean): Judge {
  const [wholeBefore, wholeAfter] = periodsOf(tree.total.get(ROOT), hasVariances);
  const usualBefore = wholeBefore ?? wholeAfter ?? 0;
  const usualAfter = wholeAfter ?? usualBefore;
  const functionCount = Math.max(1, new Set(tree.func.subarray(1, tree.size)).size);
  const deviations = Math.max(3, Math.sqrt(2 * Math.log(20 * functionCount)));

  return (amount) => {
    const [before, after] = [amount.weightBefore, weightAfter(amount)];
    const [periodBefore, periodAfter] = periodsOf(amount, hasVariances);
    const variance =
      Math.abs(before) * (periodAfter ?? usualAfter) +
      Math.abs(after) * (periodBefore ?? usualBefore);
    // Scaling leaves a rounding error where nothing has changed.
    const delta = Math.abs(after - before) <= 1e-12 * Math.abs(before) ? 0 : after - before;
    return { before, after, delta, isNoise: Math.abs(delta) <= deviations * Math.sqrt(variance) };
  };
}

/** The node whose own weight grew most, beyond noise if any did; else the one that changed most. */
export function largestChange(tree: CallTree, judge: Judge): number {
  let [best, bestRank, bestSize] = [ROOT, 0, 0];
  for (let node = 1; node < tree.size; node++) {
    const { delta, isNoise } = judge(tree.self.get(node));
    const [rank, size] = [isNoise ? 0 : delta > 0 ? 2 : 1, Math.abs(delta)];
    if (rank > bestRank || (rank === bestRank && size > bestSize)) {
      [best, bestRank, bestSize] = [node, rank, size];
    }
  }
  return best;
}
