// Which nodes of a tree are open, and the rows that follow from that.

import { NO_NODE, ROOT, type Tree } from "../analysis/tree";

const MAX_OPENED_AT_FIRST = 24;
/** An inverted tree can be far too large to open in full. */
const MAX_OPENED_AT_ONCE = 100_000;

/** Each entry is a node's function, under the root (0) or under the nth entry. */
export type OpenPaths = [parent: number, func: number][];

export class TreeRows {
  /** The visible nodes from top to bottom, and their depths from 0. */
  nodes: number[] = [];
  depths: number[] = [];
  private readonly open = new Set([ROOT]);
  private isStale = true;

  constructor(readonly tree: Tree) {}

  isOpen(node: number): boolean {
    return this.open.has(node);
  }

  setOpen(node: number, isOpen: boolean): void {
    if (isOpen === this.open.has(node)) return;
    if (isOpen) this.open.add(node);
    else this.open.delete(node);
    this.isStale = true;
  }

  openAncestors(node: number): void {
    for (let at = node; at > ROOT; at = this.tree.parent[at]) {
      this.setOpen(this.tree.parent[at], true);
    }
  }

  /** Level by level, so that the limit cuts the deepest nodes. */
  openDescendants(node: number): void {
    const queue = [node];
    for (let next = 0; next < queue.length && next < MAX_OPENED_AT_ONCE; next++) {
      this.setOpen(queue[next], true);
      for (const child of this.tree.children(queue[next])) queue.push(child);
    }
  }

  openHeaviestBranch(): void {
    let node = ROOT;
    for (let depth = 0; depth < MAX_OPENED_AT_FIRST && this.tree.hasChildren(node); depth++) {
      this.setOpen(node, true);
      node = this.tree.children(node)[0];
    }
  }

  /** The open nodes in a form that outlasts this tree. */
  openPaths(): OpenPaths {
    const paths: OpenPaths = [];
    const queue = [ROOT];
    for (let parent = 0; parent < queue.length; parent++) {
      for (const child of this.tree.children(queue[parent])) {
        if (!this.open.has(child)) continue;
        queue.push(child);
        paths.push([parent, this.tree.func[child]]);
      }
    }
    return paths;
  }

  /** Opens the nodes that have these paths. Returns whether there were any. */
  reopen(paths: OpenPaths): boolean {
    const nodes = [ROOT];
    let siblings = { parent: NO_NODE, byFunction: new Map<number, number>() };
    for (const [parent, func] of paths) {
      if (parent !== siblings.parent) {
        const children = nodes[parent] === NO_NODE ? [] : [...this.tree.children(nodes[parent])];
        siblings = {
          parent,
          byFunction: new Map(children.map((child) => [this.tree.func[child], child])),
        };
      }
      const node = siblings.byFunction.get(func) ?? NO_NODE;
      if (node !== NO_NODE) this.setOpen(node, true);
      nodes.push(node);
    }
    return nodes.some((node) => node > ROOT);
  }

  /** Brings `nodes` and `depths` up to date. */
  update(): void {
    if (!this.isStale) return;
    this.isStale = false;
    this.nodes = [];
    this.depths = [];
    const levels = [{ children: this.tree.children(ROOT), next: 0 }];
    while (levels.length > 0) {
      const level = levels[levels.length - 1];
      if (level.next === level.children.length) {
        levels.pop();
        continue;
      }
      const node = level.children[level.next++];
      this.nodes.push(node);
      this.depths.push(levels.length - 1);
      if (this.open.has(node)) levels.push({ children: this.tree.children(node), next: 0 });
    }
  }
}
