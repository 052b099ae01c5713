// The profile, the user's state and the view that follows from them. Every part of the page reads
// the session, changes it only through `commit` or `adjust`, and redraws when it says so.

import { memo } from "../analysis/memo";
import { followPath, heaviestPath } from "../analysis/selection";
import { shownTracks, type Track } from "../analysis/tracks";
import { NO_NODE, nodeAt, type Path, pathOf } from "../analysis/tree";
import { type View, type ViewMaker, viewMaker } from "../analysis/view";
import { hasTimeline, type Profile, type WeightType } from "../data/profile";
import { Address } from "./address";
import { fragmentOf, parseFragment } from "./fragment";
import { firstState, type State, searchDrops } from "./state";

export const NO_FUNCTION = -1;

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
  private readonly findTracks = memo(shownTracks);
  private readonly listeners: (() => void)[] = [];
  private readonly address = new Address((fragment) => this.open(fragment));
  /** For a path that came from inverting, the path that it came from, to which it goes back. */
  private readonly beforeInverting = new WeakMap<Path, Path>();

  constructor(readonly profile: Profile) {
    this.makeView = viewMaker(profile);
    this.open(this.address.fragment);
  }

  /** It stays selected while a filter leaves it no samples. NO_FUNCTION if there is none. */
  get selectedFunction(): number {
    return this.state.selection.at(-1) ?? NO_FUNCTION;
  }

  get weightType(): WeightType {
    return this.profile.weightTypes[this.state.weight];
  }

  get unit(): string {
    return this.weightType.unit;
  }

  get hasTimeline(): boolean {
    return hasTimeline(this.profile, this.state.weight);
  }

  get tracks(): Track[] {
    return this.findTracks(this.profile, this.state.weight, this.state.labels);
  }

  /** Whether `reset` would change anything but the selection. */
  get canReset(): boolean {
    const text = (state: State) => fragmentOf(this.profile, { ...state, selection: [] });
    return text(this.state) !== text(this.stateAfterReset());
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

  /** Goes back to the view that the page was written with, in the same tab and sample type. */
  reset(): void {
    this.commit(this.stateAfterReset());
  }

  select(node: number): void {
    this.adjust({ selection: pathOf(this.view.tree, node) });
  }

  /** Selects the function's heaviest node. */
  selectFunction(func: number): void {
    this.adjust({ selection: heaviestPath(this.view, (found) => found === func) });
  }

  private stateAfterReset(): State {
    const { tab, weight, sort, grouping } = this.state;
    return { ...firstState(this.profile), tab, weight, sort, grouping };
  }

  private open(fragment: string): void {
    const { state, problems } = parseFragment(this.profile, fragment);
    this.problems = problems;
    this.show(state, this.makeView(state, searchDrops(this.profile, state)));
  }

  private apply(changes: Partial<State>): void {
    const state = { ...this.state, ...changes };
    if (!hasTimeline(this.profile, state.weight)) Object.assign(state, { range: null, span: null });
    const view = this.makeView(state, searchDrops(this.profile, state));
    const isReshaped = SHAPING_KEYS.some((key) => state[key] !== this.state[key]);
    if (isReshaped) {
      state.selection = changes.selection ?? this.follow(state.selection, view);
      state.zoom = changes.zoom ?? this.follow(state.zoom, view);
    }
    // A function whose node has no samples here may have some under another caller.
    const func = this.selectedFunction;
    const isAdrift = func !== NO_FUNCTION && this.selectedNode === NO_NODE && !changes.selection;
    if (isAdrift && (isReshaped || state.tab !== this.state.tab)) {
      const path = heaviestPath(view, (found) => found === func);
      if (path.length > 0) state.selection = path;
    }
    this.problems = [];
    this.show(state, view);
  }

  private follow(path: Path, view: View): Path {
    const onlyInverts =
      view.upright === this.view.upright && view.isInverted !== this.view.isInverted;
    if (!onlyInverts) return followPath(path, this.view, view);
    const followed = this.beforeInverting.get(path) ?? followPath(path, this.view, view);
    this.beforeInverting.set(followed, path);
    return followed;
  }

  private show(state: State, view: View): void {
    this.state = state;
    this.view = view;
    this.selectedNode = state.selection.length === 0 ? NO_NODE : nodeAt(view.tree, state.selection);
    for (const listener of this.listeners) listener();
  }
}
