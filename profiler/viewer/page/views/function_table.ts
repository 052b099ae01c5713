// Time by function, above the callers and callees of the selected one.

import type { CallTree } from "../analysis/call_tree";
import { memo } from "../analysis/memo";
import { sortedByKey } from "../analysis/sort";
import { calleeTotals, callerTotals, functionTotals, type Totals } from "../analysis/totals";
import { functionCount, functionName } from "../data/profile";
import { NO_FUNCTION, type Session } from "../state/session";
import { el } from "../ui/dom";
import type { Point } from "../ui/menu";
import { type Column, NO_ROW, Table } from "../ui/table";
import { showActions } from "./actions";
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

/** Moves the functions that match a search to the front, and keeps the order otherwise. */
function matchesFirst(functions: Int32Array, matches: Uint8Array | undefined): Int32Array {
  return matches ? sortedByKey(functions, Float64Array.from(matches)) : functions;
}

function nameColumn(session: Session, title: string, functions: Int32Array): Column {
  return { title, kind: "text", cell: (row) => functionLabel(session, functions[row]) };
}

/** The direct callers or callees of the selected function. */
class CallTable {
  readonly table: Table;
  private functions: Int32Array = new Int32Array();
  private shownFunction = NO_FUNCTION;

  constructor(
    private readonly session: Session,
    private readonly label: string,
    private readonly sum: typeof callerTotals,
  ) {
    const activate = (row: number) => session.selectFunction(this.functions[row]);
    const showMenu = (at: Point) => showActions(session, at, this.current);
    this.table = new Table({ label, activate, showMenu });
  }

  /** The highlighted caller or callee, or NO_FUNCTION. */
  get current(): number {
    return this.functions[this.table.current] ?? NO_FUNCTION;
  }

  readonly render = memo((tree: CallTree, func: number, _search: unknown) => {
    const { session } = this;
    const current = func === this.shownFunction ? this.current : NO_FUNCTION;
    this.shownFunction = func;
    if (func === NO_FUNCTION) {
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
    this.table.show(columns, this.functions.length, this.functions.indexOf(current));
  });
}

export class FunctionTable implements Panel {
  readonly element: HTMLElement;
  private readonly table: Table;
  private readonly callTables: CallTable[];
  private readonly sum = memo(functionTotals);
  private readonly rank = memo((totals: Totals, sort: string, matches?: Uint8Array) => {
    const measures = measuresOf(this.session);
    const measure = measures.find(({ key }) => key === sort) ?? measures[0];
    return matchesFirst(ranked(totals, measure), matches);
  });
  private functions: Int32Array = new Int32Array();
  private shownOrder: string | null = null;

  constructor(private readonly session: Session) {
    this.table = new Table({
      label: "Functions",
      select: (row) => session.selectFunction(this.functions[row]),
      activate: () => session.commit({ tab: session.profile.isComparison ? "tree" : "source" }),
      showMenu: (at) => showActions(session, at),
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
    const { sort } = session.state;
    const functions = this.rank(totals, sort, search?.functions);
    this.functions = functions;
    const columns = measuresOf(session).map((measure) => ({
      ...measureColumn(measure, totals, (row) => functions[row]),
      sort: {
        isActive: measure.key === sort,
        activate: () => session.commit({ sort: measure.key }),
      },
    }));
    this.element.classList.toggle("has-selection", session.selectedFunction !== NO_FUNCTION);
    this.table.show(
      [...columns, nameColumn(session, search ? "Function, matches first" : "Function", functions)],
      functions.length,
      functions.indexOf(session.selectedFunction),
    );
    // What a new search or order was asked for is at the top.
    const order = `${sort} ${session.state.search}`;
    if (this.shownOrder !== null && order !== this.shownOrder) this.table.bringIntoView(0);
    this.shownOrder = order;
    for (const calls of this.callTables) calls.render(upright, session.selectedFunction, search);
  }

  menuPoint(): Point {
    return (this.focusedCalls()?.table ?? this.table).menuPoint();
  }

  subject(): number {
    return this.focusedCalls()?.current ?? this.session.selectedFunction;
  }

  private focusedCalls(): CallTable | undefined {
    return this.callTables.find(
      ({ table }) => table.current !== NO_ROW && table.element.contains(document.activeElement),
    );
  }
}
