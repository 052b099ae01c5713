// What can be done to a node or a function, from the context menu or by a key.

import type { Transform } from "../analysis/transforms";
import { NO_NODE } from "../analysis/tree";
import { displayName, functionName, resourceName } from "../data/profile";
import { NO_FUNCTION, type Session } from "../state/session";
import { hasNodes, type Tab } from "../state/state";
import { breadcrumb, subject } from "../state/transform_text";
import { type MenuItem, type Point, showMenu } from "../ui/menu";
import { copyText, showToast } from "../ui/toast";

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
  const showsNodes = hasNodes(tab) && session.selectedNode !== NO_NODE;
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

/** Whether `next` would leave the stacks as `last` has made them. */
function repeats({ profile }: Session, last: Transform | undefined, next: Transform): boolean {
  if (last === undefined) return false;
  if (!("path" in next)) return JSON.stringify(last) === JSON.stringify(next);
  // A focus has made its node the only one at the top.
  const isFocused =
    last.kind === next.kind || (last.kind === "focus-function" && next.kind === "focus-subtree");
  const isTop = next.path.length === 1 && next.path[0] === subject(profile, last);
  return next.kind !== "merge-call-node" && isFocused && isTop;
}

function addTransform(session: Session, transform: Transform): void {
  const { transforms } = session.state;
  if (!repeats(session, transforms.at(-1), transform)) {
    session.commit({ transforms: [...transforms, transform] });
  } else showToast(`Already applied. ${breadcrumb(session.profile, transform)}`);
}

/** None for NO_FUNCTION. An action on a function that is not selected selects it first. */
export function actionsOn(session: Session, func: number): MenuItem[] {
  if (func === NO_FUNCTION) return [];
  const { profile } = session;
  const afterSelecting = (run: () => void) => () => {
    if (func !== session.selectedFunction) session.selectFunction(func);
    run();
  };
  const transforms = offeredTransforms(session, func).map((transform): MenuItem => {
    const { key, label } = TRANSFORM_COMMANDS[transform.kind];
    return {
      key,
      label: "resource" in transform ? `Collapse ${resourceName(profile, func)}` : label,
      run: afterSelecting(() => addTransform(session, transform)),
    };
  });
  const show = (tab: Tab) => afterSelecting(() => session.commit({ tab }));
  return [
    ...transforms,
    { label: "Show callers and callees", startsGroup: true, run: show("functions") },
    ...(profile.isComparison ? [] : [{ label: "Show source", run: show("source") }]),
    { label: "Copy name", run: () => copyText(displayName(profile, func), "the name") },
  ];
}

export function showActions(session: Session, at: Point, func = session.selectedFunction): void {
  if (func === NO_FUNCTION) return;
  showMenu(at, functionName(session.profile, func), actionsOn(session, func));
}
