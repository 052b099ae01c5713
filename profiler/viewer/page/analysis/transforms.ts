// The transforms of docs/transforms.md. A test holds them to the C++ ones in profiler/analysis.

import { mergedCategory, type Profile } from "../data/profile";
import {
  applyFates,
  Fate,
  type Implementation,
  keepFunctions,
  rowsUnder,
  type Stacks,
  shownBy,
} from "./stacks";
import type { Path } from "./tree";

export interface PathTransform {
  kind: "focus-subtree" | "focus-inverted-subtree" | "merge-call-node";
  implementation: Implementation;
  path: Path;
}

export interface FunctionTransform {
  kind:
    | "focus-function"
    | "merge-function"
    | "drop-function"
    | "collapse-recursion"
    | "collapse-function-subtree";
  func: number;
}

export type Transform =
  | PathTransform
  | FunctionTransform
  | { kind: "collapse-direct-recursion"; implementation: Implementation; func: number }
  | { kind: "collapse-resource"; implementation: Implementation; resource: number };

type IsShown = (func: number) => boolean;

export function applyTransform(profile: Profile, stacks: Stacks, transform: Transform): Stacks {
  const isShown = shownBy(
    profile,
    "implementation" in transform ? transform.implementation : "combined",
  );
  switch (transform.kind) {
    case "focus-subtree":
      return focusSubtree(stacks, transform.path, isShown);
    case "focus-inverted-subtree":
      return focusInvertedSubtree(stacks, transform.path, isShown);
    case "focus-function":
      return focusFunction(stacks, transform.func);
    case "merge-call-node":
      return mergeCallNode(stacks, transform.path, isShown);
    case "merge-function":
      return keepFunctions(stacks, (func) => func !== transform.func);
    case "drop-function":
      return dropFunction(stacks, transform.func);
    case "collapse-resource":
      return collapseResource(profile, stacks, transform.resource, isShown);
    case "collapse-direct-recursion":
      return collapseRuns(stacks, transform.func, isShown);
    case "collapse-recursion":
      return collapseRecursion(stacks, transform.func);
    case "collapse-function-subtree":
      return collapseSubtree(stacks, transform.func);
  }
}

const MISMATCH = 0x7fffffff;

/** How many of the path's functions are matched after one more frame. */
function advance(matched: number, func: number, path: Path, isShown: IsShown): number {
  if (matched >= path.length) return matched;
  if (func === path[matched]) return matched + 1;
  return isShown(func) ? MISMATCH : matched;
}

function focusSubtree(stacks: Stacks, path: Path, isShown: IsShown): Stacks {
  const matched = new Int32Array(stacks.parent.length);
  const fates = new Uint8Array(matched.length);
  for (let row = 1; row < fates.length; row++) {
    matched[row] = advance(matched[stacks.parent[row]], stacks.func[row], path, isShown);
    if (matched[row] !== path.length) fates[row] = Fate.Drop;
  }
  return { ...applyFates(stacks, fates), keepsStackless: false };
}

function focusInvertedSubtree(stacks: Stacks, path: Path, isShown: IsShown): Stacks {
  // A walk towards the root crosses in one step a run of frames that cannot affect the match.
  const inPath = new Set(path);
  const skipped = new Int32Array(stacks.parent.length);
  for (let row = 1; row < skipped.length; row++) {
    const matters = isShown(stacks.func[row]) || inPath.has(stacks.func[row]);
    skipped[row] = matters ? row : skipped[stacks.parent[row]];
  }
  const leaf = stacks.leaf.map((end) => {
    let matched = 0;
    for (let row = skipped[end]; row !== 0; row = skipped[stacks.parent[row]]) {
      matched = advance(matched, stacks.func[row], path, isShown);
      if (matched === path.length) return row;
      if (matched === MISMATCH) break;
    }
    return 0;
  });
  return { ...stacks, leaf, keepsStackless: false };
}

function focusFunction(stacks: Stacks, focus: number): Stacks {
  const under = rowsUnder(stacks, (func) => func === focus);
  const fates = under.map((isUnder) => (isUnder ? Fate.Keep : Fate.Drop));
  return { ...applyFates(stacks, fates), keepsStackless: false };
}

function mergeCallNode(stacks: Stacks, path: Path, isShown: IsShown): Stacks {
  const matched = new Int32Array(stacks.parent.length);
  const fates = new Uint8Array(matched.length);
  for (let row = 1; row < fates.length; row++) {
    matched[row] = advance(matched[stacks.parent[row]], stacks.func[row], path, isShown);
    if (matched[row] === path.length) {
      fates[row] = Fate.Merge;
      matched[row]--; // A recursive call that moves up into the node's place is merged too.
    }
  }
  return applyFates(stacks, fates);
}

function dropFunction(stacks: Stacks, dropped: number): Stacks {
  const under = rowsUnder(stacks, (func) => func === dropped);
  return { ...stacks, leaf: stacks.leaf.map((row) => (under[row] ? 0 : row)) };
}

function collapseResource(
  profile: Profile,
  stacks: Stacks,
  resource: number,
  isShown: IsShown,
): Stacks {
  const collapsed = profile.resources.collapsedFunction[resource];
  const func = stacks.func.map((old) =>
    old !== -1 && profile.functions.resource[old] === resource ? collapsed : old,
  );
  return collapseRuns({ ...stacks, func }, collapsed, isShown);
}

/** Makes one frame of each run of `func`, with the hidden frames that follow any of its calls. */
function collapseRuns(stacks: Stacks, func: number, isShown: IsShown): Stacks {
  const result = { ...stacks, parent: stacks.parent.slice(), category: stacks.category.slice() };
  const lastCall = new Int32Array(stacks.parent.length);
  const fates = new Uint8Array(lastCall.length);
  for (let row = 1; row < fates.length; row++) {
    const outer = lastCall[stacks.parent[row]];
    if (stacks.func[row] === func) {
      lastCall[row] = row;
      if (outer !== 0) takePlaceOf(outer, row, result);
    } else if (outer !== 0 && !isShown(stacks.func[row])) {
      lastCall[row] = outer;
      fates[row] = Fate.Merge;
    }
  }
  return applyFates(result, fates);
}

function collapseRecursion(stacks: Stacks, func: number): Stacks {
  const result = { ...stacks, parent: stacks.parent.slice(), category: stacks.category.slice() };
  const lastCall = new Int32Array(stacks.parent.length);
  for (let row = 1; row < lastCall.length; row++) {
    const outer = lastCall[stacks.parent[row]];
    lastCall[row] = stacks.func[row] === func ? row : outer;
    if (stacks.func[row] === func && outer !== 0) takePlaceOf(outer, row, result);
  }
  return result;
}

/** The inner frame is the one to keep, because it has the line that was running. */
function takePlaceOf(outer: number, inner: number, stacks: Stacks): void {
  stacks.parent[inner] = stacks.parent[outer];
  stacks.category[inner] = mergedCategory(stacks.category[inner], stacks.category[outer]);
}

function collapseSubtree(stacks: Stacks, root: number): Stacks {
  const under = rowsUnder(stacks, (func) => func === root);
  const fates = under.map((_, row) => (under[stacks.parent[row]] ? Fate.Merge : Fate.Keep));
  return applyFates(stacks, fates);
}
