// Seeded choices of transforms and views.

import { page } from "./page_modules.mjs";

export function randomSource(seed) {
  let state = seed + 1;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}

const IMPLEMENTATIONS = ["combined", "combined", "script", "native"];

/** A path of up to three functions that the tree has; empty only if the tree is. */
export function randomPath(tree, { below, pick }) {
  let node = page.ROOT;
  for (let steps = 1 + below(3); steps > 0 && tree.hasChildren(node); steps--) {
    node = pick(tree.children(node));
  }
  return page.pathOf(tree, node);
}

/** One that a user could make after those of `state`, or null if no samples are left. */
export function randomTransform(profile, makeView, state, random) {
  const implementation = random.pick(IMPLEMENTATIONS);
  const pathIn = (inverted) =>
    randomPath(makeView({ ...state, implementation, inverted }, false).tree, random);
  const [invertedPath, path] = [pathIn(true), pathIn(false)];
  if (path.length === 0) return null;
  const func = path.at(-1);
  return random.pick([
    { kind: "focus-subtree", implementation, path },
    { kind: "focus-inverted-subtree", implementation, path: invertedPath },
    { kind: "merge-call-node", implementation, path },
    { kind: "focus-function", func },
    { kind: "merge-function", func },
    { kind: "drop-function", func },
    { kind: "collapse-recursion", func },
    { kind: "collapse-function-subtree", func },
    { kind: "collapse-direct-recursion", implementation, func },
    { kind: "collapse-resource", implementation, resource: profile.functions.resource[func] || 1 },
  ]);
}

export function randomState(profile, makeView, random) {
  const { below, pick } = random;
  const groupings = page.groupingsOf(profile);
  const labels = page.allLabels(profile).map((pair) => pair.join("="));
  const state = {
    ...page.firstState(profile),
    tab: pick([
      "flame",
      "tree",
      "functions",
      "source",
      ...(groupings.length > 0 ? ["groups"] : []),
    ]),
    grouping: pick(groupings) ?? "",
    inverted: pick([false, true]),
    interpreterFrames: pick([false, true]),
    threads: pick([[], [], ["worker"], ["main", "102"]]),
    range: pick([null, null, [below(40) / 1000, (50 + below(60)) / 1000], [0.03, Infinity]]),
    labels: labels.length > 0 && below(4) === 0 ? [pick(labels)] : [],
    threadStates: pick(profile.hasWaits ? [[], [], ["blocked"], ["running", "lock"]] : [[]]),
    vmStates: pick(groupings.includes("vm-state") ? [[], [], [], ["GC"]] : [[]]),
  };
  for (let count = below(4); count > 0; count--) {
    const transform = randomTransform(profile, makeView, state, random);
    if (transform) state.transforms = [...state.transforms, transform];
  }
  const search = pick(["", "", "", "", "LIB", "a (", "lua:1)", "-x"]);
  return { ...state, implementation: pick(IMPLEMENTATIONS), search };
}
