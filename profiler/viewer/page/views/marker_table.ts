// The chosen threads' markers in order of time. Enter selects a marker's range.

import { memo } from "../analysis/memo";
import { isChosen, type Range, rangeBetween } from "../analysis/samples";
import type { Marker } from "../data/profile";
import type { Session } from "../state/session";
import { formatTime } from "../ui/format";
import type { Point } from "../ui/menu";
import { type Column, NO_ROW, Table } from "../ui/table";
import type { Panel } from "./panel";

export function markerDuration({ startNs, endNs }: Marker): string {
  return endNs === null ? "" : formatTime(endNs - startNs);
}

function overlaps({ startNs, endNs }: Marker, range: Range | null): boolean {
  return range === null || (startNs / 1e9 < range[1] && (endNs ?? startNs) / 1e9 >= range[0]);
}

export class MarkerTable implements Panel {
  private readonly table = new Table({ label: "Markers", activate: (row) => this.choose(row) });
  readonly element = this.table.element;
  private rows: { thread: string; marker: Marker }[] = [];

  constructor(private readonly session: Session) {}

  render(): void {
    this.show(this.session.state.threads, this.session.state.range);
  }

  menuPoint(): Point {
    return this.table.menuPoint();
  }

  private readonly show = memo((threads: readonly string[], range: Range | null) => {
    const rows = this.session.profile.threads
      .filter((thread) => isChosen(thread, threads))
      .flatMap(({ name, markers }) => markers.map((marker) => ({ thread: name, marker })))
      .filter(({ marker }) => overlaps(marker, range))
      .sort((a, b) => a.marker.startNs - b.marker.startNs);
    const start = (row: number) => `${(rows[row].marker.startNs / 1e9).toFixed(4)} s`;
    const columns: Column[] = [
      { title: "Start", kind: "number", cell: start },
      { title: "Duration", kind: "number", cell: (row) => markerDuration(rows[row].marker) },
      { title: "Marker", kind: "text", cell: (row) => rows[row].marker.name },
      { title: "Detail", kind: "text", cell: (row) => rows[row].marker.detail },
      { title: "Thread", kind: "text", cell: (row) => rows[row].thread },
    ];
    this.rows = rows;
    this.table.show(columns, rows.length, NO_ROW);
  });

  private choose(row: number): void {
    const { startNs, endNs } = this.rows[row].marker;
    const range = rangeBetween(startNs / 1e9, (endNs ?? startNs) / 1e9);
    if (range !== null && this.session.profile.hasTimes) this.session.commit({ range });
  }
}
