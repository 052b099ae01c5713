// From what the user asked for to figures, in the order of profiler/analysis/view.h: choose
// samples, fold the interpreter's frames, transform, filter by implementation, search. Each step
// is redone only when its inputs change.

import { functionCount, type Profile } from "../data/profile";
import { CallTree } from "./call_tree";
import { type Judge, judgeOf } from "./change";
import { InvertedTree } from "./inverted_tree";
import { memo } from "./memo";
import { type Range, sumSamples } from "./samples";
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
  const choose = memo(sumSamples);
  const match = memo(matchFunctions);
  const measure = memo(measureSearch);
  const narrow = memo(keepMatches);
  const weigh = memo((stacks: Stacks, stackSelf: Sums) => {
    const rowSelf = sumRows(stacks, stackSelf);
    if (profile.normalizes) rowSelf.normalizeBefore();
    return rowSelf;
  });
  const makeJudge = memo(judgeOf);
  const build = memo((stacks: Stacks, rowSelf: Sums) => new CallTree(stacks, rowSelf));
  const invert = memo(
    (tree: CallTree, stacks: Stacks, rowSelf: Sums) =>
      new InvertedTree(tree, stacks, rowSelf, functionCount(profile)),
  );

  return (query, searchDrops) => {
    const stackSelf = choose(profile, query.threads, query.range, query.weight);
    let stacks = query.interpreterFrames ? original : fold(profile, original);
    stacks = filter(transform(stacks, query.transforms), query.implementation, query.filters);
    const search =
      query.search === "" ? null : measure(stacks, stackSelf, match(profile, query.search));
    if (search && searchDrops) stacks = narrow(stacks, search.functions);
    const rowSelf = weigh(stacks, stackSelf);
    const upright = build(stacks, rowSelf);
    const tree = query.inverted ? invert(upright, stacks, rowSelf) : upright;
    const judge = profile.isComparison ? makeJudge(upright) : null;
    return { stacks, stackSelf, rowSelf, upright, isInverted: query.inverted, tree, search, judge };
  };
}
