// A path in a URL: each index in groups of five bits, one digit a group, with 32 added on every
// group but the last. A number with an empty first group ends a run that goes up or down by one.

import type { Path } from "../analysis/tree";

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._";
const MORE_GROUPS = 32;
const RUN_MARK = DIGITS[MORE_GROUPS];
const MAX_PATH_LENGTH = 1 << 24;

function numberText(index: number): string {
  let text = DIGITS[index % MORE_GROUPS];
  for (let rest = index >>> 5; rest > 0; rest >>>= 5) {
    text = DIGITS[MORE_GROUPS + (rest % MORE_GROUPS)] + text;
  }
  return text;
}

export function pathText(path: Path): string {
  let text = "";
  for (let start = 0; start < path.length; start++) {
    text += numberText(path[start]);
    const step = Math.sign(path[start + 1] - path[start]);
    let last = start;
    while (step !== 0 && path[last + 1] === path[last] + step) last++;
    if (last - start >= 2) {
      text += RUN_MARK + numberText(path[last]);
      start = last;
    }
  }
  return text;
}

/** `functionAt` gives the function with an index, and throws if there is none. */
export function parsePath(text: string, functionAt: (index: number) => number): Path {
  const path: number[] = [];
  let previous = 0;
  for (let at = 0; at < text.length; ) {
    const endsRun = text[at] === RUN_MARK;
    let index = 0;
    let digit: number;
    do {
      if (at === text.length) throw new Error("the path ends in an unfinished number");
      digit = DIGITS.indexOf(text[at]);
      if (digit === -1) throw new Error(`"${text[at]}" is not a digit of a path`);
      index = index * MORE_GROUPS + (digit % MORE_GROUPS);
      at++;
    } while (digit >= MORE_GROUPS);

    const func = functionAt(index);
    if (!endsRun) {
      path.push(func);
      previous = index;
    } else if (path.length === 0) throw new Error("the path starts with the end of a run");
    while (previous !== index) {
      previous += Math.sign(index - previous);
      path.push(functionAt(previous));
    }
    if (path.length > MAX_PATH_LENGTH) throw new Error("the path is too long");
  }
  return path;
}
