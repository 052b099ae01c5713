// The profile, the user's state and the view that follows from them. Every part of the page reads
// the session, changes it only through `commit` or `adjust`, and redraws when it says so.

import { followPath } from "../analysis/selection";
import { NO_NODE, nodeAt, pathOf } from "../analysis/tree";
import { type View, type ViewMaker, viewMaker } from "../analysis/view";
import type { Profile } from "../data/profile";
import { Address } from "./address";
import { fragmentOf, parseFragment, type State, searchDrops } from "./state";

/** Changing one of these moves nodes, so paths must follow. */
const SHAPING_KEYS = ["transforms", "implementation", "interpreterFrames", "inverted"] as const;

export class Session {
  state!: State;
  view!: View;
  /** In `view.tree`; NO_NODE if nothing is selected, or the selection has no samples there. */
  selectedNode = NO_NODE;
  /** What was wrong with the link that led here. */
  problems: string[] = [];
  private readonly makeView: ViewMaker;
  private readonly listeners: (() => void)[] = [];
  private readonly address = new Address((fragment) => this.open(fragment));

  constructor(readonly profile: Profile) {
    this.makeView = viewMaker(profile);
    this.open(this.address.fragment);
  }

  /** -1 if nothing is selected. */
  get selectedFunction(): number {
    return this.selectedNode === NO_NODE ? -1 : this.view.tree.func[this.selectedNode];
  }

  get unit(): string {
    return this.profile.weightTypes[this.state.weight].unit;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** A change that the browser's Back button undoes. */
  commit(changes: Partial<State>): void {
    this.apply(changes);
    this.address.push(fragmentOf(this.profile, this.state));
  }

  /** A change too small for a step in the browser's history. */
  adjust(changes: Partial<State>): void {
    this.apply(changes);
    this.address.replace(fragmentOf(this.profile, this.state));
  }

  select(node: number): void {
    this.adjust({ selection: pathOf(this.view.tree, node) });
  }

  /** Selects the function's heaviest node. */
  selectFunction(func: number): void {
    const { upright, tree, isInverted } = this.view;
    let best = NO_NODE;
    for (let node = 1; node < upright.size; node++) {
      if (upright.func[node] !== func) continue;
      if (best === NO_NODE || upright.total.weight(node) > upright.total.weight(best)) best = node;
    }
    const path = pathOf(upright, best);
    if (!isInverted) this.adjust({ selection: path });
    else if (nodeAt(tree, [func]) !== NO_NODE) this.adjust({ selection: [func] });
    else {
      const uprightView = { ...this.view, tree: upright, isInverted: false };
      this.adjust({ selection: followPath(path, uprightView, this.view) });
    }
  }

  private open(fragment: string): void {
    const { state, problems } = parseFragment(this.profile, fragment);
    this.problems = problems;
    this.show(state, this.makeView(state, searchDrops(state)));
  }

  private apply(changes: Partial<State>): void {
    const state = { ...this.state, ...changes };
    const view = this.makeView(state, searchDrops(state));
    if (SHAPING_KEYS.some((key) => state[key] !== this.state[key])) {
      const keepsZoom = state.inverted === this.state.inverted;
      state.selection = changes.selection ?? followPath(state.selection, this.view, view);
      state.zoom = keepsZoom ? followPath(state.zoom, this.view, view) : [];
    }
    this.problems = [];
    this.show(state, view);
  }

  private show(state: State, view: View): void {
    this.state = state;
    this.view = view;
    this.selectedNode = state.selection.length === 0 ? NO_NODE : nodeAt(view.tree, state.selection);
    for (const listener of this.listeners) listener();
  }
}
