// The selected function's time on each line, beside its source if the page has that.

import { memo } from "../analysis/memo";
import { type LineTotals, lineTotals } from "../analysis/totals";
import type { View } from "../analysis/view";
import { displayName, type Profile } from "../data/profile";
import { NO_FUNCTION, type Session } from "../state/session";
import { el } from "../ui/dom";
import type { Point } from "../ui/menu";
import { type Column, NO_ROW, Table } from "../ui/table";
import { showActions } from "./actions";
import { measureColumn, measuresOf } from "./amounts";
import type { Panel } from "./panel";

/** Minified code has lines of megabytes. */
const MAX_SHOWN_CHARACTERS = 500;

function sourceLines(profile: Profile, func: number): string[] | undefined {
  const source = profile.sources.find(({ file }) => file === profile.functions.file[func]);
  return source?.text.replace(/^\uFEFF|\r?\n$/g, "").split(/\r\n?|\n/);
}

function hottestLine({ rowOfLine, total }: LineTotals): number | undefined {
  const byTotal = [...rowOfLine].sort(([, a], [, b]) => total.weight(b) - total.weight(a));
  return byTotal[0]?.[0];
}

function caption({ profile, view }: Session, func: number, hasText: boolean, hasLines: boolean) {
  const name = displayName(profile, func);
  const isSampled = view.upright.func.subarray(0, view.upright.size).includes(func);
  if (!isSampled) return `${name}: it has no samples in this view.`;
  if (!hasLines) return `${name}: its samples have no line numbers.`;
  return hasText ? name : `${name}: this page was written without its source file.`;
}

export class SourceView implements Panel {
  private readonly caption = el("div", { class: "caption" });
  private readonly table = new Table({
    label: "Source",
    neverStacks: true,
    showMenu: (at) => showActions(this.session, at),
  });
  readonly element = el("div", { class: "captioned" }, this.caption, this.table.element);
  private shown = { func: NO_FUNCTION, lines: [] as number[] };

  constructor(private readonly session: Session) {}

  render(): void {
    this.show(this.session.view.rowSelf, this.session.selectedFunction);
  }

  menuPoint(): Point {
    return this.table.menuPoint();
  }

  private readonly show = memo((rowSelf: View["rowSelf"], func: number) => {
    if (func === NO_FUNCTION) {
      this.caption.textContent = "Select a function in another view to see its lines.";
      this.table.show([], 0, NO_ROW);
      return;
    }
    const { profile, view } = this.session;
    const totals = lineTotals(profile, view.stacks, rowSelf, func);
    const text = sourceLines(profile, func);
    // Sampled lines are listed even if the file is absent, or has become shorter.
    const lines = [
      ...(text ?? []).map((_, index) => index + 1),
      ...[...totals.rowOfLine.keys()]
        .filter((line) => line > (text?.length ?? 0))
        .sort((a, b) => a - b),
    ];
    const code = (row: number) => text?.[lines[row] - 1]?.slice(0, MAX_SHOWN_CHARACTERS) ?? "";
    const columns: Column[] = [
      ...measuresOf(this.session).map(
        (measure): Column => ({
          ...measureColumn(measure, totals, (row) => totals.rowOfLine.get(lines[row])),
          kind: "brief",
        }),
      ),
      { title: "Line", kind: "line", cell: (row) => `${lines[row]}` },
      { title: "Source", kind: "text", cell: (row) => el("code", {}, code(row)) },
    ];
    this.caption.textContent = caption(this.session, func, !!text, totals.rowOfLine.size > 0);
    const kept = func === this.shown.func ? this.shown.lines[this.table.current] : undefined;
    const line = kept ?? hottestLine(totals) ?? profile.functions.line[func];
    this.shown = { func, lines };
    this.table.show(columns, lines.length, lines.indexOf(line));
  });
}
