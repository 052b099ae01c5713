import type { Point } from "../ui/menu";

/** What one tab shows. */
export interface Panel {
  readonly element: HTMLElement;
  /** Brings it up to date with the session. Called only while it is visible. */
  render(): void;
  /** Where the keyboard opens the menu of the selected node. */
  menuPoint(): Point;
  /** The function that keys act on, where the cursor is on another than the selected one. */
  subject?(): number;
}
