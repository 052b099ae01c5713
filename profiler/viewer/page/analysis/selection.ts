// Carries a selected node from one view of a profile to another: through a transform or back,
// a change of filter, or inversion. It picks a real sample of the node, and looks where the
// node's frame stands in that sample's new stack.

import type { Stacks } from "./stacks";
import { NO_NODE, nodeAt, type Path, pathOf, type Tree } from "./tree";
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

/** Where a node of the upright tree stands in `view.tree`. */
export function pathOfUprightNode(view: View, node: number): Path {
  const path = pathOf(view.upright, node);
  if (!view.isInverted) return path;
  return followPath(path, { ...view, tree: view.upright, isInverted: false }, view);
}

/** The heaviest node in `view.tree` of any wanted function; the empty path if none has samples. */
export function heaviestPath(view: View, isWanted: (func: number) => boolean): Path {
  const { upright, tree, isInverted } = view;
  let best = NO_NODE;
  for (let node = 1; node < upright.size; node++) {
    if (!isWanted(upright.func[node])) continue;
    if (best === NO_NODE || upright.total.weight(node) > upright.total.weight(best)) best = node;
  }
  if (best === NO_NODE) return [];
  const asLeaf = [upright.func[best]];
  return isInverted && nodeAt(tree, asLeaf) !== NO_NODE ? asLeaf : pathOfUprightNode(view, best);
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
