// From what the user asked for to figures, in the order of profiler/analysis/view.h: choose
// samples, fold the interpreter's frames, transform, filter by implementation, search. Each step
// is redone only when its inputs change.

import { functionCount, type Profile, variancesOf } from "../data/profile";
import { CallTree } from "./call_tree";
import { type Judge, judgeOf, weightAfter } from "./change";
import { InvertedTree } from "./inverted_tree";
import { memo } from "./memo";
import {
  type Choice,
  isChosen,
  keepLabelsAndVmStates,
  keepRange,
  keepThreadStates,
  type Range,
  sumSamples,
} from "./samples";
import { matchFunctions } from "./search";
import {
  foldInterpreterFrames,
  type Implementation,
  keepFunctions,
  keepStacksWith,
  originalStacks,
  rowsUnder,
  type Stacks,
  shownBy,
} from "./stacks";
import { type Amount, Sums } from "./sums";
import { applyTransform, type Transform } from "./transforms";
import type { Tree } from "./tree";

export interface Query {
  threads: readonly string[];
  range: Range | null;
  /** Samples must have all of these, each written KEY=VALUE. */
  labels: readonly string[];
  /** Samples must be in one state of each of these two lists, unless it is empty. */
  vmStates: readonly string[];
  threadStates: readonly string[];
  weight: number;
  interpreterFrames: boolean;
  transforms: readonly Transform[];
  implementation: Implementation;
  /** Only samples that match all of these are kept. */
  filters: readonly string[];
  search: string;
  inverted: boolean;
}

export interface SearchResult {
  /** 1 for each function that matches. */
  functions: Uint8Array;
  matched: Amount;
  searched: Amount;
}

export interface View {
  choice: Choice;
  /** The same, as if no thread state had been chosen. */
  choiceInAnyState: Choice;
  /** By sample: its weight after the filters by label and state, whatever its thread and time. */
  timelineWeights: Float64Array;
  stacks: Stacks;
  /** The chosen samples by their original stack, and by the row of `stacks` that they end in. */
  stackSelf: Sums;
  rowSelf: Sums;
  upright: CallTree;
  isInverted: boolean;
  /** `upright`, or its inversion. */
  tree: Tree;
  search: SearchResult | null;
  /** Null outside a comparison. */
  judge: Judge | null;
  /** What the first profile of a comparison has been multiplied by. */
  scale: number;
}

function sumRows(stacks: Stacks, stackSelf: Sums): Sums {
  const { leaf } = stacks;
  const rowSelf = new Sums(leaf.length);
  if (stacks.keepsStackless) rowSelf.add(0, stackSelf, 0);
  for (let stack = 1; stack < leaf.length; stack++) {
    if (leaf[stack] !== 0) rowSelf.add(leaf[stack], stackSelf, stack);
  }
  return rowSelf;
}

function measureSearch(stacks: Stacks, stackSelf: Sums, functions: Uint8Array): SearchResult {
  const found = rowsUnder(stacks, (func) => functions[func] === 1);
  const rowSelf = sumRows(stacks, stackSelf);
  const [matched, searched] = [new Sums(1), new Sums(1)];
  for (let row = 0; row < found.length; row++) {
    searched.add(0, rowSelf, row);
    if (found[row]) matched.add(0, rowSelf, row);
  }
  return { functions, matched: matched.get(0), searched: searched.get(0) };
}

function keepMatches(stacks: Stacks, functions: Uint8Array): Stacks {
  return keepStacksWith(stacks, (func) => functions[func] === 1);
}

/** What gives the first profile the total of the second. */
function normalizingScale(whole: Amount): number {
  const after = weightAfter(whole);
  return whole.weightBefore === 0 || after === 0 ? 1 : after / whole.weightBefore;
}

/** Whether the samples that had this original stack count in the view. */
export function isInView({ stacks }: View, stack: number): boolean {
  return stack === 0 ? stacks.keepsStackless : stacks.leaf[stack] !== 0;
}

function sampleChooser(profile: Profile) {
  const [byLabel, byRange] = [memo(keepLabelsAndVmStates), memo(keepRange)];
  const [byState, byStateAtAnyTime] = [memo(keepThreadStates), memo(keepThreadStates)];
  const choiceOf = (names: Query["threads"], weightType: number, weights: Float64Array) => ({
    threads: profile.threads.filter((thread) => isChosen(thread, names)),
    weightType,
    weights,
  });
  const [choose, chooseAnyState] = [memo(choiceOf), memo(choiceOf)];
  return ({ threads, range, labels, vmStates, threadStates, weight }: Query) => {
    const labelled = byLabel(profile, profile.samples.weights[weight], labels, vmStates);
    const inRange = byRange(profile, labelled, range);
    return {
      choice: choose(threads, weight, byState(profile, inRange, threadStates)),
      choiceInAnyState: chooseAnyState(threads, weight, inRange),
      timelineWeights: byStateAtAnyTime(profile, labelled, threadStates),
    };
  };
}

/** With `searchDrops`, samples that the search does not match are left out. */
export type ViewMaker = (query: Query, searchDrops: boolean) => View;

export function viewMaker(profile: Profile): ViewMaker {
  const original = originalStacks(profile);
  const fold = memo(foldInterpreterFrames);
  const transform = memo((stacks: Stacks, transforms: Query["transforms"]) =>
    transforms.reduce((result, next) => applyTransform(profile, result, next), stacks),
  );
  const filter = memo((stacks: Stacks, shown: Implementation, texts: Query["filters"]) =>
    texts.reduce(
      (result, text) => keepMatches(result, matchFunctions(profile, text)),
      shown === "combined" ? stacks : keepFunctions(stacks, shownBy(profile, shown)),
    ),
  );
  const choose = sampleChooser(profile);
  const sum = memo(sumSamples);
  const match = memo(matchFunctions);
  const measure = memo(measureSearch);
  const narrow = memo(keepMatches);
  const weigh = memo((stacks: Stacks, stackSelf: Sums) => {
    const rowSelf = sumRows(stacks, stackSelf);
    const scale = profile.normalizes ? normalizingScale(rowSelf.whole()) : 1;
    rowSelf.scaleBefore(scale);
    return { rowSelf, scale };
  });
  const makeJudge = memo(judgeOf);
  const build = memo((stacks: Stacks, rowSelf: Sums) => new CallTree(stacks, rowSelf));
  const invert = memo(
    (tree: CallTree, stacks: Stacks, rowSelf: Sums) =>
      new InvertedTree(tree, stacks, rowSelf, functionCount(profile)),
  );

  return (query, searchDrops) => {
    const chosen = choose(query);
    const stackSelf = sum(profile, chosen.choice, profile.samples.stack, original.parent.length);
    let stacks = query.interpreterFrames ? original : fold(profile, original);
    stacks = filter(transform(stacks, query.transforms), query.implementation, query.filters);
    const search =
      query.search === "" ? null : measure(stacks, stackSelf, match(profile, query.search));
    if (search && searchDrops) stacks = narrow(stacks, search.functions);
    const { rowSelf, scale } = weigh(stacks, stackSelf);
    const upright = build(stacks, rowSelf);
    const tree = query.inverted ? invert(upright, stacks, rowSelf) : upright;
    const hasVariances = variancesOf(profile, query.weight) !== null;
    const judge = profile.isComparison ? makeJudge(upright, hasVariances) : null;
    const isInverted = query.inverted;
    return {
      ...chosen,
      stacks,
      stackSelf,
      rowSelf,
      upright,
      isInverted,
      tree,
      search,
      judge,
      scale,
    };
  };
}
