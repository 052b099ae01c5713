// How an amount differs between the two profiles of a comparison. Noise is judged as in
// profiler/analysis/diff.cc, which gives the reasons.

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

/** The mean weight of a sample. */
function period(weight: number, ticks: number, ifUnknown: number): number {
  return weight === 0 || ticks === 0 ? ifUnknown : Math.abs(weight) / ticks;
}

/** Subtracting leaves a rounding error where one profile has it all. */
export function weightAfter({ weight, weightBefore, ticks, ticksBefore }: Amount): number {
  return ticks === ticksBefore && ticks > 0 ? 0 : weight - weightBefore;
}

export function judgeOf(tree: CallTree): Judge {
  const whole = tree.total.get(ROOT);
  const knownAfter = period(weightAfter(whole), whole.ticks - whole.ticksBefore, 0);
  const periodBefore = period(whole.weightBefore, whole.ticksBefore, knownAfter);
  const periodAfter = knownAfter || periodBefore;
  const functionCount = Math.max(1, new Set(tree.func.subarray(1, tree.size)).size);
  const deviations = Math.max(3, Math.sqrt(2 * Math.log(20 * functionCount)));

  return (amount) => {
    const [before, after] = [amount.weightBefore, weightAfter(amount)];
    const variance =
      Math.abs(before) * period(after, amount.ticks - amount.ticksBefore, periodAfter) +
      Math.abs(after) * period(before, amount.ticksBefore, periodBefore);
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
