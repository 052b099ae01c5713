// What can be done to the selected node, from the context menu or by a key.

import type { Transform } from "../analysis/transforms";
import { ROOT } from "../analysis/tree";
import { displayName, functionName, resourceName } from "../data/profile";
import type { Session } from "../state/session";
import type { Tab } from "../state/state";
import { type MenuItem, type Point, showMenu } from "../ui/menu";

export const TRANSFORM_COMMANDS: Record<Transform["kind"], { key: string; label: string }> = {
  "focus-function": { key: "f", label: "Focus on function" },
  "focus-subtree": { key: "F", label: "Focus on subtree" },
  "focus-inverted-subtree": { key: "F", label: "Focus on inverted subtree" },
  "merge-function": { key: "m", label: "Merge function" },
  "merge-call-node": { key: "M", label: "Merge node only" },
  "collapse-function-subtree": { key: "c", label: "Collapse function's subtree" },
  "collapse-resource": { key: "C", label: "Collapse resource" },
  "collapse-recursion": { key: "r", label: "Collapse all recursion" },
  "collapse-direct-recursion": { key: "R", label: "Collapse direct recursion" },
  "drop-function": { key: "d", label: "Drop samples with function" },
};

/** Whether, in this view, the function calls itself at all, and whether directly. */
function recursionOf(session: Session, func: number): { any: boolean; direct: boolean } {
  const { size, parent, func: funcOf } = session.view.upright;
  const isUnder = new Uint8Array(size);
  const recursion = { any: false, direct: false };
  for (let node = 1; node < size; node++) {
    isUnder[node] = isUnder[parent[node]];
    if (funcOf[node] !== func) continue;
    recursion.any ||= isUnder[node] === 1;
    recursion.direct ||= funcOf[parent[node]] === func;
    isUnder[node] = 1;
  }
  return recursion;
}

function offeredTransforms(session: Session, func: number): Transform[] {
  const { implementation, selection: path, inverted, tab } = session.state;
  const showsNodes = tab === "flame" || tab === "tree";
  const resource = session.profile.functions.resource[func];
  const recursion = recursionOf(session, func);
  const offers: (Transform | false)[] = [
    { kind: "focus-function", func },
    showsNodes && {
      kind: inverted ? "focus-inverted-subtree" : "focus-subtree",
      implementation,
      path,
    },
    { kind: "merge-function", func },
    showsNodes && !inverted && { kind: "merge-call-node", implementation, path },
    { kind: "collapse-function-subtree", func },
    resource !== 0 && { kind: "collapse-resource", implementation, resource },
    recursion.any && { kind: "collapse-recursion", func },
    recursion.direct && { kind: "collapse-direct-recursion", implementation, func },
    { kind: "drop-function", func },
  ];
  return offers.filter((offer) => offer !== false);
}

/** None if nothing is selected. */
export function selectionActions(session: Session): MenuItem[] {
  if (session.selectedNode <= ROOT) return [];
  const { profile, selectedFunction: func } = session;
  const transforms = offeredTransforms(session, func).map((transform): MenuItem => {
    const { key, label } = TRANSFORM_COMMANDS[transform.kind];
    return {
      key,
      label: "resource" in transform ? `Collapse ${resourceName(profile, func)}` : label,
      run: () => session.commit({ transforms: [...session.state.transforms, transform] }),
    };
  });
  const show = (tab: Tab) => () => session.commit({ tab });
  return [
    ...transforms,
    { label: "Show callers and callees", startsGroup: true, run: show("functions") },
    ...(profile.isComparison ? [] : [{ label: "Show source", run: show("source") }]),
    { label: "Copy name", run: () => navigator.clipboard?.writeText(displayName(profile, func)) },
  ];
}

export function showSelectionMenu(session: Session, at: Point): void {
  const actions = selectionActions(session);
  if (actions.length === 0) return;
  showMenu(at, functionName(session.profile, session.selectedFunction), actions);
}
