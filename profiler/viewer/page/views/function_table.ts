// Time by function, above the callers and callees of the selected one.

import type { CallTree } from "../analysis/call_tree";
import { memo } from "../analysis/memo";
import { sortedByKey } from "../analysis/sort";
import { calleeTotals, callerTotals, functionTotals, type Totals } from "../analysis/totals";
import { functionCount, functionName } from "../data/profile";
import type { Session } from "../state/session";
import { el } from "../ui/dom";
import type { Point } from "../ui/menu";
import { type Column, NO_ROW, Table } from "../ui/table";
import { showSelectionMenu } from "./actions";
import { functionLabel, type Measure, measureColumn, measuresOf } from "./amounts";
import type { Panel } from "./panel";

/** The functions that have samples, by falling `measure`, and then by total. */
function ranked(totals: Totals, measure: Measure): Int32Array {
  const keys = totals.total.weights();
  const functions = sortedByKey(totals.total.usedRows(), keys);
  const sums = totals[measure.of];
  for (let i = 0; i < functions.length; i++)
    keys[functions[i]] = measure.value(sums.get(functions[i]));
  return sortedByKey(functions, keys);
}

function nameColumn(session: Session, title: string, functions: Int32Array): Column {
  return { title, kind: "text", cell: (row) => functionLabel(session, functions[row]) };
}

/** The direct callers or callees of the selected function. */
class CallTable {
  readonly table: Table;
  private functions: Int32Array = new Int32Array();

  constructor(
    private readonly session: Session,
    private readonly label: string,
    private readonly sum: typeof callerTotals,
  ) {
    const activate = (row: number) => session.selectFunction(this.functions[row]);
    this.table = new Table({ label, activate });
  }

  readonly render = memo((tree: CallTree, func: number, _search: unknown) => {
    const { session } = this;
    if (func === -1) {
      const title = `${this.label}: select a function`;
      this.table.show([nameColumn(session, title, this.functions)], 0, NO_ROW);
      return;
    }
    const totals = this.sum(tree, functionCount(session.profile), func);
    const measures = measuresOf(session).filter(({ of }) => of === "total");
    this.functions = ranked(totals, measures[measures.length - 1]);
    const title = `${this.label} of ${functionName(session.profile, func)}`;
    const columns = [
      ...measures.map((measure) => measureColumn(measure, totals, (row) => this.functions[row])),
      nameColumn(session, title, this.functions),
    ];
    this.table.show(columns, this.functions.length, NO_ROW);
  });
}

export class FunctionTable implements Panel {
  readonly element: HTMLElement;
  private readonly table: Table;
  private readonly callTables: CallTable[];
  private readonly sum = memo(functionTotals);
  private readonly rank = memo((totals: Totals, column: number) =>
    ranked(totals, measuresOf(this.session)[column]),
  );
  private functions: Int32Array = new Int32Array();
  private sortColumn: number;

  constructor(private readonly session: Session) {
    this.sortColumn = measuresOf(session).length - 1;
    this.table = new Table({
      label: "Functions",
      select: (row) => session.selectFunction(this.functions[row]),
      activate: () => session.commit({ tab: session.profile.isComparison ? "tree" : "source" }),
      showMenu: (at) => showSelectionMenu(session, at),
    });
    this.callTables = [
      new CallTable(session, "Callers", callerTotals),
      new CallTable(session, "Callees", calleeTotals),
    ];
    const calls = el(
      "div",
      { class: "calls" },
      ...this.callTables.map(({ table }) => table.element),
    );
    this.element = el("div", { class: "function-panel" }, this.table.element, calls);
  }

  render(): void {
    const { session } = this;
    const { upright, search } = session.view;
    const totals = this.sum(upright, functionCount(session.profile));
    const functions = this.rank(totals, this.sortColumn);
    this.functions = functions;
    const columns = measuresOf(session).map((measure, column) => ({
      ...measureColumn(measure, totals, (row) => functions[row]),
      sort: { isActive: column === this.sortColumn, activate: () => this.sortBy(column) },
    }));
    this.table.show(
      [...columns, nameColumn(session, "Function", functions)],
      functions.length,
      functions.indexOf(session.selectedFunction),
    );
    for (const calls of this.callTables) calls.render(upright, session.selectedFunction, search);
  }

  menuPoint(): Point {
    return this.table.menuPoint();
  }

  private sortBy(column: number): void {
    this.sortColumn = column;
    this.render();
  }
}
