// The view's weight by the value of a label, by VM state or by thread state. A row's button, or
// Enter, keeps only that row's samples.

import { type Grouping, groupingsOf, groupsOf, labelKeyOf } from "../analysis/groups";
import { memo } from "../analysis/memo";
import { sortedByKey } from "../analysis/sort";
import type { View } from "../analysis/view";
import { stateOf } from "../data/waits";
import type { Session } from "../state/session";
import type { State } from "../state/state";
import { button, el } from "../ui/dom";
import { oneLine } from "../ui/format";
import type { Point } from "../ui/menu";
import { type Column, NO_ROW, Table } from "../ui/table";
import { measureColumn, measuresOfSum } from "./amounts";
import type { Panel } from "./panel";
import { waitSwatch } from "./state_key";

function titleOf(grouping: Grouping): string {
  return labelKeyOf(grouping) ?? (grouping === "vm-state" ? "VM state" : "Thread state");
}

/** One entry of one of the state's lists of filters. */
type Filter = [list: "labels" | "vmStates" | "threadStates", entry: string];

export class GroupTable implements Panel {
  readonly element: HTMLElement;
  private readonly table: Table = new Table({
    label: "Labels and states",
    select: (row, click) => this.select(row, click),
    activate: (row) => this.toggle(row),
  });
  private readonly buttons = new Map<Grouping, HTMLElement>();
  private readonly group = memo((_rowSelf: View["rowSelf"], grouping: Grouping) => {
    const { values, sums } = groupsOf(this.session.profile, this.session.view, grouping);
    return { values, sums, order: sortedByKey(sums.usedRows(), sums.weights()) };
  });
  /** The value of the row that the cursor is on. */
  private current: string | null | undefined;

  constructor(private readonly session: Session) {
    for (const grouping of groupingsOf(session.profile)) {
      this.buttons.set(
        grouping,
        button({}, () => session.commit({ grouping }), titleOf(grouping)),
      );
    }
    const chooser = el(
      "div",
      { class: "segments", role: "group", "aria-label": "Group by" },
      ...this.buttons.values(),
    );
    const caption = el("div", { class: "caption" }, "Group by", chooser);
    this.element = el("div", { class: "captioned" }, caption, this.table.element);
  }

  render(): void {
    const { grouping } = this.session.state;
    const { values, sums, order } = this.groups;
    for (const [key, element] of this.buttons) element.ariaPressed = `${key === grouping}`;
    const columns: Column[] = [
      ...measuresOfSum(this.session, "total", "Total").map((measure) =>
        measureColumn(measure, { total: sums, self: sums }, (row) => order[row]),
      ),
      { title: titleOf(grouping), kind: "text", cell: (row) => this.valueCell(row) },
    ];
    const current = order.findIndex((group) => values[group] === this.current);
    this.table.show(columns, order.length, this.current === undefined ? NO_ROW : current);
  }

  menuPoint(): Point {
    return this.table.menuPoint();
  }

  private get groups() {
    return this.group(this.session.view.rowSelf, this.session.state.grouping);
  }

  /** Null for a row that no flag of the command could choose. */
  private filterOf(row: number): Filter | null {
    const { profile, state } = this.session;
    const group = this.groups.order[row];
    const [key, value] = [labelKeyOf(state.grouping), this.groups.values[group]];
    if (value === null) return null;
    if (key !== null) return key.includes("=") ? null : ["labels", `${key}=${value}`];
    if (state.grouping === "vm-state") return ["vmStates", value];
    return stateOf(profile, group) === "blocked" ? null : ["threadStates", stateOf(profile, group)];
  }

  private valueCell(row: number): HTMLElement {
    const { state } = this.session;
    const group = this.groups.order[row];
    const [value, filter] = [this.groups.values[group], this.filterOf(row)];
    return el(
      "span",
      { class: "function" },
      state.grouping === "thread-state" && waitSwatch(group),
      el(
        "span",
        { class: value ? "name" : "name hint" },
        value === null ? "(none)" : oneLine(value || "(empty)"),
      ),
      filter &&
        el(
          "span",
          { class: "offer" },
          state[filter[0]].includes(filter[1]) ? "Show all" : "Keep only this",
        ),
    );
  }

  private select(row: number, click?: MouseEvent): void {
    this.current = this.groups.values[this.groups.order[row]];
    if (click?.button === 0 && (click.target as Element).matches(".offer")) this.toggle(row);
    else this.render();
  }

  private toggle(row: number): void {
    const filter = this.filterOf(row);
    if (filter === null) return;
    const [list, entry] = filter;
    const old = this.session.state[list];
    // Samples must have all the labels, but only one of the states.
    const added = list === "labels" ? [...old, entry] : [entry];
    const changes: Partial<State> = {
      [list]: old.includes(entry) ? old.filter((other) => other !== entry) : added,
    };
    this.session.commit(changes);
  }
}
