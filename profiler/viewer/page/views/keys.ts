// The keys that work anywhere on a profile's page, and the dialog that lists all keys.

import type { Session } from "../state/session";
import { tabsOf } from "../state/state";
import { showDialog } from "../ui/dialog";
import { type Child, el, facts, hasModifier } from "../ui/dom";
import type { MenuItem } from "../ui/menu";
import { toggleTheme } from "../ui/theme";
import { actionsOn, TRANSFORM_COMMANDS } from "./actions";
import { IMPLEMENTATIONS } from "./toolbar";

export interface KeyTargets {
  searchBox: HTMLInputElement;
  focusPanel(): void;
  showMenu(): void;
  /** The function that a transform's key acts on. */
  subject(): number;
}

const NAVIGATION = [
  ["1 … 7", "Show a view"],
  ["Tab", "Move between the threads, the range, the toolbar and the view"],
  ["↑ ↓ ← →", "Move the selection; open and close tree nodes"],
  ["Enter", "Zoom, open a node, show a function's source, or keep one thread or label"],
  ["Space", "Add or remove a thread"],
  ["*", "Open everything below a tree node"],
  ["Esc", "Zoom out, or clear the search"],
];

function pageKeys(
  session: Session,
  targets: KeyTargets,
): Required<Omit<MenuItem, "startsGroup">>[] {
  const { inverted, implementation, transforms } = session.state;
  const next = IMPLEMENTATIONS[(IMPLEMENTATIONS.indexOf(implementation) + 1) % 3];
  return [
    { key: "/", label: "Search", run: () => targets.searchBox.focus() },
    { key: "i", label: "Invert", run: () => session.commit({ inverted: !inverted }) },
    {
      key: "v",
      label: "Combined, script or native frames",
      run: () => session.commit({ implementation: next }),
    },
    {
      key: "u",
      label: "Undo the last transform",
      run: () => session.commit({ transforms: transforms.slice(0, -1) }),
    },
    { key: "0", label: "Undo every filter, transform and zoom", run: () => session.reset() },
    { key: ".", label: "Menu of the selected node", run: targets.showMenu },
    { key: "t", label: "Light or dark theme", run: toggleTheme },
    { key: "?", label: "This list", run: () => showHelp(session, targets) },
  ];
}

export function showHelp(session: Session, targets: KeyTargets): void {
  const section = (title: string, keys: { key: string; label: string }[]) => {
    const rows = keys.map(({ key, label }): [Child, Child] => [el("kbd", {}, key), label]);
    return el("section", { class: "keys" }, el("h3", {}, title), facts(rows));
  };
  const navigation = NAVIGATION.map(([key, label]) => ({ key, label }));
  showDialog("Keys", [
    section("Anywhere", [...navigation, ...pageKeys(session, targets)]),
    section("Transform the selected node", Object.values(TRANSFORM_COMMANDS)),
  ]);
}

function actionOf(event: KeyboardEvent, session: Session, targets: KeyTargets) {
  const { key } = event;
  if (event.target === targets.searchBox) {
    if (key === "Enter" || key === "ArrowDown") return targets.focusPanel;
    if (key === "Escape" && targets.searchBox.value === "") return targets.focusPanel;
  }
  if (key === "Escape") return () => session.commit({ search: "" });
  if ((event.target as Element).matches("input:not([type=checkbox]), select")) return undefined;
  if (key === "ContextMenu" || (key === "F10" && event.shiftKey)) return targets.showMenu;
  if (key.length > 1) return undefined;
  const tab = tabsOf(session.profile)[Number(key) - 1];
  if (tab !== undefined) {
    return () => {
      session.commit({ tab });
      targets.focusPanel();
    };
  }
  const hasKey = (item: MenuItem) => item.key === key;
  return (
    pageKeys(session, targets).find(hasKey) ?? actionsOn(session, targets.subject()).find(hasKey)
  )?.run;
}

export function listenForKeys(session: Session, targets: KeyTargets): void {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || hasModifier(event)) return;
    const action = actionOf(event, session, targets);
    if (action === undefined) return;
    event.preventDefault();
    action();
  });
}
