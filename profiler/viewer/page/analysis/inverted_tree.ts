// The call tree read from its leaves. In full it can be quadratically larger than the upright
// one, so a node's children are made when they are first asked for.
//
// Each stack with samples is a "walker" that climbs towards the root. An inverted node
// owns a range of walkers; expanding it moves them up one step and splits the range by function.

import { mergedCategory } from "../data/profile";
import type { CallTree } from "./call_tree";
import { sequence, sortedByKey } from "./sort";
import type { Stacks } from "./stacks";
import { Sums } from "./sums";
import { ROOT, type Tree } from "./tree";

export class InvertedTree implements Tree {
  readonly parent = [ROOT];
  readonly func = [-1];
  readonly category = [0];
  readonly self = new Sums(1);
  readonly total = new Sums(1);
  readonly height: number;
  private readonly rangeStart = [0];
  private readonly rangeEnd: number[];
  private readonly expanded = new Map<number, Int32Array>();
  /** For each walker, the row that it started from, and the one that it has reached. */
  private readonly origin: Int32Array;
  private readonly position: Int32Array;
  /** The child last made for each function. */
  private readonly childOfFunction: Int32Array;

  constructor(
    private readonly upright: CallTree,
    private readonly stacks: Stacks,
    private readonly rowSelf: Sums,
    functionCount: number,
  ) {
    this.height = upright.height;
    this.origin = rowSelf.usedRows().filter((row) => row !== 0);
    this.position = this.origin.slice();
    this.rangeEnd = [this.origin.length];
    this.childOfFunction = new Int32Array(functionCount);
    this.total.add(ROOT, upright.total, ROOT);
  }

  children(node: number): Int32Array {
    let children = this.expanded.get(node);
    if (children === undefined) {
      children = this.expand(node);
      this.expanded.set(node, children);
    }
    return children;
  }

  hasChildren(node: number): boolean {
    if (node === ROOT || this.expanded.has(node)) return this.children(node).length > 0;
    for (let walker = this.rangeStart[node]; walker < this.rangeEnd[node]; walker++) {
      if (this.stacks.parent[this.position[walker]] !== 0) return true;
    }
    return false;
  }

  contributors(node: number): Uint8Array {
    const marks = new Uint8Array(this.upright.size);
    for (let walker = this.rangeStart[node]; walker < this.rangeEnd[node]; walker++) {
      marks[this.upright.nodeOfRow[this.origin[walker]]] = 1;
    }
    return marks;
  }

  private expand(node: number): Int32Array {
    const [start, end] = [this.rangeStart[node], this.rangeEnd[node]];
    const firstChild = this.parent.length;
    const origins = this.origin.slice(start, end);
    const positions = this.position.slice(start, end);
    if (node !== ROOT) {
      for (let i = 0; i < positions.length; i++) positions[i] = this.stacks.parent[positions[i]];
    }

    // rangeEnd first counts a child's walkers, then serves as its cursor.
    for (let i = 0; i < positions.length; i++) {
      if (positions[i] === 0) continue;
      const child = this.findOrAddChild(node, firstChild, positions[i]);
      this.rangeEnd[child]++;
      this.total.add(child, this.rowSelf, origins[i]);
      if (node === ROOT) this.self.add(child, this.rowSelf, origins[i]);
    }
    let unowned = start;
    for (let child = firstChild; child < this.parent.length; child++) {
      this.rangeStart[child] = unowned;
      unowned += this.rangeEnd[child];
      this.rangeEnd[child] = this.rangeStart[child];
    }
    for (let i = 0; i < positions.length; i++) {
      const child = this.childOfFunction[this.stacks.func[positions[i]]];
      const walker = positions[i] === 0 ? unowned++ : this.rangeEnd[child]++;
      this.origin[walker] = origins[i];
      this.position[walker] = positions[i];
    }

    const weights = new Float64Array(this.parent.length - firstChild);
    for (let i = 0; i < weights.length; i++) weights[i] = this.total.weight(firstChild + i);
    return sortedByKey(sequence(weights.length), weights).map((i) => firstChild + i);
  }

  private findOrAddChild(node: number, firstChild: number, row: number): number {
    const func = this.stacks.func[row];
    const category = this.stacks.category[row];
    let child = this.childOfFunction[func];
    if (child >= firstChild) {
      this.category[child] = mergedCategory(this.category[child], category);
      return child;
    }
    child = this.parent.length;
    this.childOfFunction[func] = child;
    this.parent.push(node);
    this.func.push(func);
    this.category.push(category);
    this.rangeStart.push(0);
    this.rangeEnd.push(0);
    this.self.reserve(child + 1);
    this.total.reserve(child + 1);
    return child;
  }
}
