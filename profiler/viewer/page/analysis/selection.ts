// Carries a selected node from one view of a profile to another: through a transform or back,
// a change of filter, or inversion. It picks a real sample of the node, and looks where the
// node's frame stands in that sample's new stack.

import type { Stacks } from "./stacks";
import { NO_NODE, nodeAt, type Path, type Tree } from "./tree";
import type { View } from "./view";

/** Each step down an inverted tree costs a pass over the node's samples. */
const MAX_BRANCH_STEPS = 1000;

/** The empty path if no sample of the node is left. */
export function followPath(path: Path, from: View, to: View): Path {
  const node = path.length === 0 ? NO_NODE : nodeAt(from.tree, path);
  if (node === NO_NODE) return [];
  const stack =
    heaviestSurvivor(endOfHeaviestBranch(from.tree, node), from, to) ||
    heaviestSurvivor(node, from, to);
  if (stack === 0) return [];

  const oldRows = rowsOf(from.stacks, stack);
  const oldRow = oldRows[from.isInverted ? oldRows.length - path.length : path.length - 1];
  const rows = rowsOf(to.stacks, stack);
  const index = indexOfHeir(rows, to.stacks, oldRow);
  if (index === -1) return [];
  const kept = to.isInverted ? rows.slice(index).reverse() : rows.slice(0, index + 1);
  return kept.map((row) => to.stacks.func[row]);
}

function endOfHeaviestBranch(tree: Tree, node: number): number {
  let end = node;
  for (let step = 0; step < MAX_BRANCH_STEPS && tree.hasChildren(end); step++) {
    end = tree.children(end)[0];
  }
  return end;
}

/** The heaviest original stack that counts in `node` and is still in the new view, or 0. */
function heaviestSurvivor(node: number, from: View, to: View): number {
  const contributors = from.tree.contributors(node);
  let best = 0;
  for (let stack = 1; stack < from.stacks.leaf.length; stack++) {
    if (!contributors[from.upright.nodeOfRow[from.stacks.leaf[stack]]]) continue;
    if (to.stacks.leaf[stack] === 0 || !to.stackSelf.has(stack)) continue;
    if (best === 0 || to.stackSelf.weight(stack) > to.stackSelf.weight(best)) best = stack;
  }
  return best;
}

/** Root first, and so in rising order. */
function rowsOf(stacks: Stacks, stack: number): number[] {
  const rows = [];
  for (let row = stacks.leaf[stack]; row !== 0; row = stacks.parent[row]) rows.push(row);
  return rows.reverse();
}

/** The row itself, or else the frame that its run was collapsed into, or else its nearest caller. */
function indexOfHeir(rows: number[], stacks: Stacks, oldRow: number): number {
  const next = rows.findIndex((row) => row >= oldRow);
  if (next === -1) return rows.length - 1;
  return stacks.func[rows[next]] === stacks.func[oldRow] ? next : next - 1;
}
