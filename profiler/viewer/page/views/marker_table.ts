// The chosen threads' markers in order of time. Enter chooses a marker's thread and range.

import { memo } from "../analysis/memo";
import { isChosen, type Range, rangeBetween } from "../analysis/samples";
import { patternOf } from "../analysis/search";
import type { Track } from "../analysis/tracks";
import type { Marker } from "../data/profile";
import type { Session } from "../state/session";
import { el } from "../ui/dom";
import { formatTime, oneLine, plural } from "../ui/format";
import type { Point } from "../ui/menu";
import { type Column, Table } from "../ui/table";
import type { Panel } from "./panel";

export function markerStart({ startNs }: Marker): string {
  return `${(startNs / 1e9).toFixed(4)} s`;
}

export function markerDuration({ startNs, endNs }: Marker): string {
  return endNs === null ? "" : formatTime(endNs - startNs);
}

function overlaps({ startNs, endNs }: Marker, range: Range | null): boolean {
  return range === null || (startNs / 1e9 < range[1] && (endNs ?? startNs) / 1e9 >= range[0]);
}

function markerLabel({ name, detail }: Marker): HTMLElement {
  return el(
    "span",
    { class: "function" },
    el("span", { class: "name" }, oneLine(name)),
    el("span", { class: "place" }, oneLine(detail)),
  );
}

export class MarkerTable implements Panel {
  private readonly caption = el("div", { class: "caption" });
  private readonly table = new Table({ label: "Markers", activate: (row) => this.choose(row) });
  readonly element = el("div", { class: "captioned" }, this.caption, this.table.element);
  private rows: { track: Track; marker: Marker }[] = [];

  constructor(private readonly session: Session) {}

  render(): void {
    const { threads, range, search } = this.session.state;
    this.show(this.session.tracks, threads, range, search);
  }

  menuPoint(): Point {
    return this.table.menuPoint();
  }

  private readonly show = memo((..._inputs: unknown[]) => {
    const { tracks, state, profile } = this.session;
    const pattern = patternOf(state.search);
    const all = tracks.flatMap((track) => track.markers.map((marker) => ({ track, marker })));
    const rows = all
      .filter(
        ({ track, marker }) =>
          isChosen(track.parts[0], state.threads) && overlaps(marker, state.range),
      )
      .filter(({ marker }) => pattern.test(marker.name) || pattern.test(marker.detail))
      .sort((a, b) => a.marker.startNs - b.marker.startNs);
    const side = (row: number) => (rows[row].track.parts[0].isBefore ? "before" : "after");
    const columns: (Column | false)[] = [
      profile.isComparison && { title: "Profile", kind: "number", cell: side },
      { title: "Start", kind: "number", cell: (row) => markerStart(rows[row].marker) },
      { title: "Duration", kind: "number", cell: (row) => markerDuration(rows[row].marker) },
      { title: "Thread", kind: "label", cell: (row) => oneLine(rows[row].track.title) },
      { title: "Marker", kind: "text", cell: (row) => markerLabel(rows[row].marker) },
    ];
    const current = this.rows[this.table.current]?.marker;
    const count = plural(all.length, "marker");
    this.caption.textContent = `${rows.length === all.length ? count : `${rows.length} of ${count}`}. Enter or a double click chooses a marker's thread and range.`;
    this.rows = rows;
    this.table.show(
      columns.filter((column) => column !== false),
      rows.length,
      rows.findIndex(({ marker }) => marker === current),
    );
  });

  private choose(row: number): void {
    const { session } = this;
    const { track, marker } = this.rows[row];
    const range = rangeBetween(marker.startNs / 1e9, (marker.endNs ?? marker.startNs) / 1e9);
    const threads = session.tracks.length > 1 ? [track.choosingName] : session.state.threads;
    session.commit({ threads, range: range ?? session.state.range });
  }
}
