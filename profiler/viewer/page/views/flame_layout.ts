// Places the boxes of a flame graph. The work follows what is visible, not the size of the tree.

import { ROOT, type Tree } from "../analysis/tree";

const MIN_WIDTH = 1;

export interface Box {
  node: number;
  depth: number;
  x: number;
  width: number;
  /** Above the zoomed node; or standing for the children of `node` that are too narrow to draw. */
  role: "node" | "ancestor" | "rest";
}

export function boxAt<Found extends Box>(boxes: Found[], at: number, row: number) {
  return boxes.find(({ depth, x, width }) => depth === row && at >= x && at < x + width);
}

/** The boxes with firstDepth <= depth < endDepth, when `zoomed` fills the width. */
export function layOut(
  tree: Tree,
  zoomed: number,
  width: number,
  [firstDepth, endDepth]: [number, number],
): Box[] {
  const boxes: Box[] = [];
  const add = (box: Box) => {
    if (box.depth >= firstDepth && box.depth < endDepth) boxes.push(box);
  };
  let zoomDepth = 0;
  for (let node = zoomed; node !== ROOT; node = tree.parent[node]) zoomDepth++;
  for (let depth = zoomDepth - 1, node = zoomed; depth >= 0; depth--) {
    node = tree.parent[node];
    add({ node, depth, x: 0, width, role: "ancestor" });
  }

  const scale = tree.total.weight(zoomed) > 0 ? width / tree.total.weight(zoomed) : 0;
  const pending: Box[] = [{ node: zoomed, depth: zoomDepth, x: 0, width, role: "node" }];
  for (let box = pending.pop(); box !== undefined; box = pending.pop()) {
    add(box);
    const depth = box.depth + 1;
    if (depth >= endDepth) continue;
    const children = tree.children(box.node);
    let [x, index] = [box.x, 0];
    for (; index < children.length; index++) {
      const childWidth = tree.total.weight(children[index]) * scale;
      if (childWidth < MIN_WIDTH) break;
      pending.push({ node: children[index], depth, x, width: childWidth, role: "node" });
      x += childWidth;
    }
    let rest = 0;
    for (; index < children.length; index++) rest += tree.total.weight(children[index]) * scale;
    if (rest >= MIN_WIDTH) add({ node: box.node, depth, x, width: rest, role: "rest" });
  }
  return boxes;
}
