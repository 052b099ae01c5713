// Stacks merged by function. Nodes are rows of flat arrays, with parent < node.

import { mergedCategory } from "../data/profile";
import { sequence, sortedByKey } from "./sort";
import type { Stacks } from "./stacks";
import { Sums, subtreeSums } from "./sums";
import { ROOT, type Tree } from "./tree";

export class CallTree implements Tree {
  readonly size: number;
  readonly parent: Int32Array;
  readonly func: Int32Array;
  readonly category: Uint8Array;
  readonly self: Sums;
  readonly total: Sums;
  readonly height: number;
  /** ROOT for a row that no sample passes through. */
  readonly nodeOfRow: Int32Array;
  private readonly childList: Int32Array;
  private readonly firstChild: Int32Array;

  /** `rowSelf` has the samples that end in each row of `stacks`. */
  constructor(stacks: Stacks, rowSelf: Sums) {
    const rows = sampledRows(stacks, rowSelf);
    const nodes = mergeRows(stacks, rows);
    this.size = nodes.parent.length;
    this.parent = nodes.parent;
    this.func = nodes.func;
    this.category = nodes.category;
    this.nodeOfRow = nodes.nodeOfRow;
    this.height = heightOf(this.parent);

    this.self = new Sums(this.size);
    for (let i = 0; i < rows.length; i++) this.self.add(this.nodeOfRow[rows[i]], rowSelf, rows[i]);
    this.total = subtreeSums(this.parent, this.self);
    this.total.add(ROOT, rowSelf, 0);
    [this.firstChild, this.childList] = listChildren(this.parent, this.total.weights());
  }

  children(node: number): Int32Array {
    return this.childList.subarray(this.firstChild[node], this.firstChild[node + 1]);
  }

  hasChildren(node: number): boolean {
    return this.firstChild[node] < this.firstChild[node + 1];
  }

  contributors(node: number): Uint8Array {
    const under = new Uint8Array(this.size);
    under[node] = 1;
    for (let other = node + 1; other < this.size; other++) under[other] = under[this.parent[other]];
    return under;
  }
}

/** The rows that some sample passes through, in rising order. */
function sampledRows(stacks: Stacks, rowSelf: Sums): Int32Array {
  const isSampled = new Uint8Array(stacks.parent.length);
  const rows = new Int32Array(isSampled.length);
  let first = rows.length;
  for (let row = rows.length - 1; row > 0; row--) {
    if (!isSampled[row] && !rowSelf.has(row)) continue;
    isSampled[stacks.parent[row]] = 1;
    rows[--first] = row;
  }
  return rows.subarray(first);
}

/**
 * Finds each row's node. Most nodes are their parent's first child, and are found through it; the
 * others are in one open-addressing table keyed by (parent, function).
 */
function mergeRows(stacks: Stacks, rows: Int32Array) {
  const parent = new Int32Array(rows.length + 1);
  const func = new Int32Array(rows.length + 1).fill(-1);
  const category = new Uint8Array(rows.length + 1);
  const firstChild = new Int32Array(rows.length + 1);
  const nodeOfRow = new Int32Array(stacks.parent.length);
  const shift = Math.clz32(rows.length + 1) - 1;
  const slots = new Int32Array(2 ** (32 - shift));
  let size = 1;

  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    const caller = nodeOfRow[stacks.parent[row]];
    const callee = stacks.func[row];
    let node = firstChild[caller];
    if (node === 0) firstChild[caller] = size;
    else if (func[node] !== callee) {
      let slot = Math.imul(Math.imul(caller, 0x85ebca6b) ^ callee, 0x9e3779b1) >>> shift;
      for (node = slots[slot]; node !== 0; node = slots[slot]) {
        if (parent[node] === caller && func[node] === callee) break;
        slot = (slot + 1) & (slots.length - 1);
      }
      if (node === 0) slots[slot] = size;
    }
    if (node === 0) {
      node = size++;
      parent[node] = caller;
      func[node] = callee;
      category[node] = stacks.category[row];
    } else category[node] = mergedCategory(category[node], stacks.category[row]);
    nodeOfRow[row] = node;
  }
  return { parent: parent.subarray(0, size), func, category, nodeOfRow };
}

function heightOf(parent: Int32Array): number {
  const depth = new Int32Array(parent.length);
  let height = 0;
  for (let node = 1; node < parent.length; node++) {
    depth[node] = depth[parent[node]] + 1;
    height = Math.max(height, depth[node]);
  }
  return height;
}

/** One sort of all nodes orders every parent's children. */
function listChildren(parent: Int32Array, weights: Float64Array): [Int32Array, Int32Array] {
  const first = new Int32Array(parent.length + 1);
  for (let node = 1; node < parent.length; node++) first[parent[node] + 1]++;
  for (let node = 1; node < first.length; node++) first[node] += first[node - 1];
  const next = first.slice();
  const order = sortedByKey(sequence(parent.length - 1, 1), weights);
  const list = new Int32Array(order.length);
  for (let i = 0; i < order.length; i++) list[next[parent[order[i]]]++] = order[i];
  return [first, list];
}
