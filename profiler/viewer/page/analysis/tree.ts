// What the flame graph and the tree table need of a call tree, upright or inverted.

import type { Sums } from "./sums";

/** Stands for all samples. It has no function. */
export const ROOT = 0;
export const NO_NODE = -1;

/** Functions from the tree's root down to a node. */
export type Path = readonly number[];

export interface Tree {
  readonly parent: ArrayLike<number>;
  readonly func: ArrayLike<number>;
  readonly category: ArrayLike<number>;
  readonly self: Sums;
  readonly total: Sums;
  /** No node lies deeper. */
  readonly height: number;
  /** Heaviest first. */
  children(node: number): Int32Array;
  hasChildren(node: number): boolean;
  /** 1 for each node of the upright tree whose self time counts in `node`'s total. */
  contributors(node: number): Uint8Array;
}

export function pathOf(tree: Tree, node: number): number[] {
  const path = [];
  for (let at = node; at > ROOT; at = tree.parent[at]) path.push(tree.func[at]);
  return path.reverse();
}

/** NO_NODE if no stack has the path; ROOT for the empty one. */
export function nodeAt(tree: Tree, path: Path): number {
  let node = ROOT;
  for (const func of path) {
    node = tree.children(node).find((child) => tree.func[child] === func) ?? NO_NODE;
    if (node === NO_NODE) break;
  }
  return node;
}
