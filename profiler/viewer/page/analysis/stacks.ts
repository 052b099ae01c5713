// The stack table as transforms see it. A transform changes links but never renumbers rows, so a
// row always stands for the same frame of the original profile, and parent < row.

import { FunctionKind, type Profile } from "../data/profile";

export type Implementation = "combined" | "script" | "native";

export interface Stacks {
  parent: Int32Array;
  func: Int32Array;
  /** The row at which each original stack now ends; 0 if its samples are dropped. */
  leaf: Int32Array;
  category: Uint8Array;
  /** Samples that never had a stack count in the whole, until a focus or a search drops them. */
  keepsStackless: boolean;
}

export enum Fate {
  Keep,
  /** Its children and self time go to its parent. */
  Merge,
  /** Samples that end in it are dropped. */
  Drop,
}

export function originalStacks(profile: Profile): Stacks {
  const { parent, frame } = profile.stacks;
  const func = new Int32Array(parent.length);
  const leaf = new Int32Array(parent.length);
  const category = new Uint8Array(parent.length);
  func[0] = -1;
  for (let row = 1; row < parent.length; row++) {
    func[row] = profile.frames.func[frame[row]];
    leaf[row] = row;
    category[row] = profile.frames.category[frame[row]];
  }
  return { parent, func, leaf, category, keepsStackless: true };
}

export function applyFates(stacks: Stacks, fates: Uint8Array): Stacks {
  const rows = fates.length;
  const parent = new Int32Array(rows);
  const becomes = new Int32Array(rows);
  for (let row = 1; row < rows; row++) {
    parent[row] = becomes[stacks.parent[row]];
    if (fates[row] === Fate.Keep) becomes[row] = row;
    else if (fates[row] === Fate.Merge) becomes[row] = parent[row];
  }
  return { ...stacks, parent, leaf: lookUp(becomes, stacks.leaf) };
}

/** table[index] for each index. */
function lookUp(table: Int32Array, indexes: Int32Array): Int32Array {
  const values = new Int32Array(indexes.length);
  for (let i = 0; i < indexes.length; i++) values[i] = table[indexes[i]];
  return values;
}

/** 1 for each row that is marked or has a marked ancestor. */
export function rowsUnder(stacks: Stacks, isMarked: (func: number) => boolean): Uint8Array {
  const under = new Uint8Array(stacks.parent.length);
  for (let row = 1; row < under.length; row++) {
    if (under[stacks.parent[row]] || isMarked(stacks.func[row])) under[row] = 1;
  }
  return under;
}

/** Says whether the filter shows a function. */
export function shownBy(profile: Profile, filter: Implementation): (func: number) => boolean {
  const { kind, resource, name } = profile.functions;
  switch (filter) {
    case "combined":
      return () => true;
    case "script":
      return (func) => kind[func] !== FunctionKind.Native;
    case "native":
      return (func) =>
        kind[func] !== FunctionKind.Script &&
        !(resource[func] === 0 && profile.strings[name[func]].startsWith("0x"));
  }
}

/** Takes the other functions out of every stack. */
export function keepFunctions(stacks: Stacks, isKept: (func: number) => boolean): Stacks {
  const fates = new Uint8Array(stacks.parent.length);
  for (let row = 1; row < fates.length; row++) {
    if (!isKept(stacks.func[row])) fates[row] = Fate.Merge;
  }
  return applyFates(stacks, fates);
}

/** Drops the samples whose stacks have none of the functions. */
export function keepStacksWith(stacks: Stacks, isWanted: (func: number) => boolean): Stacks {
  const found = rowsUnder(stacks, isWanted);
  const leaf = stacks.leaf.map((row) => (found[row] ? row : 0));
  return { ...stacks, leaf, keepsStackless: false };
}

/**
 * Gives the time in the interpreter's own frames to their callers. A stack that has no other
 * frames stays as it is.
 */
export function foldInterpreterFrames(profile: Profile, stacks: Stacks): Stacks {
  const parent = stacks.parent.slice();
  const fates = new Uint8Array(parent.length);
  const hasOwnFrame = new Uint8Array(parent.length);
  for (let row = 1; row < fates.length; row++) {
    const isInternal = profile.frames.isInternal[profile.stacks.frame[row]];
    const followsOwnFrame = hasOwnFrame[parent[row]];
    if (followsOwnFrame || !isInternal) hasOwnFrame[row] = 1;
    if (followsOwnFrame && isInternal) fates[row] = Fate.Merge;
    if (!followsOwnFrame && !isInternal) parent[row] = 0;
  }
  return applyFates({ ...stacks, parent }, fates);
}
