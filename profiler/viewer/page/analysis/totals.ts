// Time by function, by caller and by line. However often a key recurs in a stack, the sample
// counts once in its total.

import type { Profile } from "../data/profile";
import type { CallTree } from "./call_tree";
import type { Stacks } from "./stacks";
import { Sums, subtreeSums } from "./sums";

export interface Totals {
  self: Sums;
  total: Sums;
}

const NO_KEY = -1;

/** Row 0 is the root, and parent < row. */
interface SummedTree extends Totals {
  parent: Int32Array;
}

function totalsByKey(tree: SummedTree, keyCount: number, keyOf: (row: number) => number): Totals {
  const { parent, self: rowSelf, total: rowTotal } = tree;
  const rows = parent.length;
  const firstChild = new Int32Array(rows);
  const nextSibling = new Int32Array(rows);
  for (let row = rows - 1; row > 0; row--) {
    if (!rowTotal.has(row)) continue;
    nextSibling[row] = firstChild[parent[row]];
    firstChild[parent[row]] = row;
  }

  const totals = { self: new Sums(keyCount), total: new Sums(keyCount) };
  const timesOnStack = new Int32Array(keyCount);
  const keys = new Int32Array(rows);
  let row = firstChild[0];
  while (row !== 0) {
    const key = keyOf(row);
    keys[row] = key;
    if (key !== NO_KEY) {
      totals.self.add(key, rowSelf, row);
      if (timesOnStack[key]++ === 0) totals.total.add(key, rowTotal, row);
    }
    let next = firstChild[row];
    for (; next === 0 && row !== 0; row = parent[row]) {
      if (keys[row] !== NO_KEY) timesOnStack[keys[row]]--;
      next = nextSibling[row];
    }
    row = next;
  }
  return totals;
}

export function functionTotals(tree: CallTree, functionCount: number): Totals {
  return totalsByKey(tree, functionCount, (node) => tree.func[node]);
}

/** By function: the samples in which it calls `func` directly. */
export function callerTotals(tree: CallTree, functionCount: number, func: number): Totals {
  return totalsByKey(tree, functionCount, (node) =>
    tree.func[node] === func ? tree.func[tree.parent[node]] : NO_KEY,
  );
}

/** By function: the samples in which `func` calls it directly. */
export function calleeTotals(tree: CallTree, functionCount: number, func: number): Totals {
  return totalsByKey(tree, functionCount, (node) =>
    tree.func[tree.parent[node]] === func ? tree.func[node] : NO_KEY,
  );
}

export interface LineTotals extends Totals {
  /** The row of each line that has samples. */
  rowOfLine: Map<number, number>;
}

export function lineTotals(
  profile: Profile,
  stacks: Stacks,
  rowSelf: Sums,
  func: number,
): LineTotals {
  const { frames } = profile;
  const rowOfLine = new Map<number, number>();
  const { parent } = stacks;
  const tree = { parent, self: rowSelf, total: subtreeSums(parent, rowSelf) };
  const totals = totalsByKey(tree, frames.line.length, (row) => {
    if (stacks.func[row] !== func) return NO_KEY;
    const frame = profile.stacks.frame[row];
    const line = frames.line[frame];
    if (line === 0 || frames.func[frame] !== func) return NO_KEY;
    if (!rowOfLine.has(line)) rowOfLine.set(line, rowOfLine.size);
    return rowOfLine.get(line) ?? NO_KEY;
  });
  return { ...totals, rowOfLine };
}
