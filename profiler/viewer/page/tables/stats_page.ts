// A dump of hash-table statistics, whose JSON docs/hash-table-statistics.md describes.

import { type Child, el, facts } from "../ui/dom";
import { formatBytes, formatNumber, formatShare, formatTime, plural } from "../ui/format";
import { pageHeader } from "../ui/page_header";
import { type Bin, barChart, type LoadPoint, loadChart } from "./charts";
import { besideIdeal, type Card, plainTable, showDocument, verdictBadge } from "./document";

interface Lookups {
  count: number;
  mean_probe_length: number;
  ideal_mean_probe_length: number;
  comparisons: number;
  ideal_comparisons: number;
  collisions: number[];
  ideal_collisions: number[];
  probe_lengths: number[];
  ideal_probe_lengths: number[];
}

interface TableStats {
  name: string;
  named?: boolean;
  scheme?: string;
  live: boolean;
  tables: number;
  size: number;
  capacity: number;
  load: number;
  deleted: number;
  bytes: number;
  growths: number;
  other_rebuilds: number;
  rebuild_ns: number;
  stuck_bits: number;
  stuck_mask: string;
  verdict: { healthy: boolean; cause: string; text: string };
  hits: Lookups;
  misses: Lookups;
  growth: { size: number; capacity: number; load_before: number; load_after: number }[];
}

export interface StatsDump {
  kind: "table-stats";
  dumps: { on_growth?: boolean; tables: TableStats[] }[];
}

const MIN_BINS = 6;
const HOW_TO_NAME =
  'To name this table, give it the traits Named<"name", Traits>, or give its traits a static Name().';

const MEANINGS = {
  Tables: "How many tables of this name are summed.",
  Load: "The share of the slots that hold an entry.",
  "Hit probes": "The mean number of groups or entries that a lookup examined to find its key.",
  "Miss probes": "The same for a key that was absent.",
};

function isUnjudged({ verdict }: TableStats): boolean {
  return verdict.cause === "too-few-keys";
}

/** Too few keys are no sign of health, least of all if they all had one hash. */
function verdictOf(table: TableStats): { badge: HTMLElement; text: string } {
  const { healthy, cause, text } = table.verdict;
  const name = cause.replaceAll("-", " ");
  if (!isUnjudged(table)) return { badge: verdictBadge(healthy ? "good" : "bad", name), text };
  if (table.stuck_bits < 64 || table.size <= table.tables) {
    return { badge: verdictBadge("unknown", name), text };
  }
  const badge = verdictBadge("bad", `${name}, all with one hash`);
  return { badge, text: `${text}, but every key so far had the same hash` };
}

function probeLength(lookups: Lookups): Child {
  const { count, mean_probe_length: measured, ideal_mean_probe_length: ideal } = lookups;
  return count > 0 && besideIdeal(measured.toFixed(2), ideal.toFixed(2));
}

function probeHistogram(kind: string, lookups: Lookups, unit: string): Child {
  const { count, probe_lengths: lengths, ideal_probe_lengths: ideal } = lookups;
  if (count === 0) return null;
  const bins = lengths.map(
    (measured, index): Bin => ({
      label: index + 1 === lengths.length ? `${index + 1}+` : `${index + 1}`,
      measured: measured / count,
      ideal: ideal[index] / count,
    }),
  );
  while (bins.length > MIN_BINS && lengths[bins.length - 1] === 0) bins.pop();
  const format = (share: number) => `${Number((100 * share).toPrecision(3))}%`;
  const scale = { lowest: -5, highest: 0, format };
  return barChart(`Probe lengths of ${kind}`, `${unit} examined`, bins, scale);
}

function growthChart(table: TableStats): Child {
  const points = table.growth.flatMap(({ size, capacity, load_before, load_after }) => {
    const note = `grew to ${formatNumber(capacity)} slots at ${formatNumber(size)} entries`;
    return [load_before, load_after].map((load): LoadPoint => ({ size, load, note }));
  });
  if (points.length === 0) return null;
  if (table.tables === 1) points.push({ size: table.size, load: table.load, note: "at the end" });
  return loadChart("Load over growth", points);
}

function lookupRow(kind: string, lookups: Lookups): Child[] {
  const { count, collisions, ideal_collisions: ideal } = lookups;
  if (count === 0) return [kind, "0", ...Array(5).fill(null)];
  return [
    kind,
    formatNumber(count),
    probeLength(lookups),
    besideIdeal(lookups.comparisons.toFixed(2), lookups.ideal_comparisons.toFixed(2)),
    ...collisions.map((part, i) =>
      besideIdeal(formatShare(part, count), formatShare(ideal[i], count)),
    ),
  ];
}

function tableCard(table: TableStats): Card {
  const instances = `${formatNumber(table.tables)} ${table.live ? "live" : "destroyed"}`;
  const load = formatShare(table.load, 1);
  // A runtime's own table reports neither its memory nor its time.
  const isOurs = (table.scheme ?? "group") === "group";
  const unit = isOurs ? "groups" : "entries";
  const memory = isOurs && formatBytes(table.bytes);
  const figures = facts([
    ["Scheme", !isOurs && `${table.scheme}`],
    ["Tables", instances],
    ["Entries", formatNumber(table.size)],
    ["Capacity", formatNumber(table.capacity)],
    ["Load", load],
    ["Deleted slots", isOurs && formatNumber(table.deleted)],
    ["Memory", memory],
    ["Growths", formatNumber(table.growths)],
    ["Other rebuilds", formatNumber(table.other_rebuilds)],
    ["Time rebuilding", isOurs && formatTime(table.rebuild_ns)],
    ["Stuck hash bits", `${table.stuck_bits}`],
    ["Their mask", table.stuck_bits > 0 && el("code", {}, table.stuck_mask)],
  ]);
  const charts = [
    probeHistogram("hits", table.hits, unit),
    probeHistogram("misses", table.misses, unit),
    growthChart(table),
  ];
  const lookups = plainTable(
    [
      "Lookups",
      "Count",
      "Probe length",
      "Comparisons",
      "Under 5 collisions",
      "5 to 24",
      "25 or more",
    ],
    [lookupRow("Hits", table.hits), lookupRow("Misses", table.misses)],
  );
  const verdict = verdictOf(table);
  return {
    name: table.name,
    verdict: verdict.badge,
    summary: [
      instances,
      formatNumber(table.size),
      load,
      memory,
      probeLength(table.hits),
      probeLength(table.misses),
    ],
    content: [
      el("p", { class: "diagnosis" }, verdict.text),
      table.named === false && el("p", { class: "hint" }, HOW_TO_NAME),
      el("div", { class: "figures" }, figures, ...charts),
      lookups,
    ],
  };
}

/** The tables of every whole dump. A dump on growth shows a table part way, so it is a last resort. */
function tablesToShow({ dumps }: StatsDump): TableStats[] {
  const whole = dumps.filter((dump) => !dump.on_growth);
  if (whole.length === 0) {
    const all = dumps.flatMap(({ tables }) => tables);
    const keyOf = ({ name, verdict }: TableStats) => `${verdict.healthy} ${name}`;
    return [...new Map(all.map((table) => [keyOf(table), table])).values()];
  }
  if (whole.length === 1) return whole[0].tables;
  return whole.flatMap(({ tables }, index) =>
    tables.map((table) => ({ ...table, name: `${table.name} (dump ${index + 1})` })),
  );
}

export function showStats(file: StatsDump): void {
  const tables = tablesToShow(file);
  const healthy = tables.filter(({ verdict }) => verdict.healthy);
  const unhealthy = tables.filter(({ verdict }) => !verdict.healthy);
  const chips = [plural(tables.length, "table"), `${unhealthy.length} with problems`];
  const unjudged = tables.filter(isUnjudged).length;
  if (unjudged > 0) chips.push(`${unjudged} with too few keys to judge`);
  showDocument({
    header: pageHeader("Hash-table statistics", chips),
    introduction:
      tables.length === 0
        ? "No table has statistics. They need a debug build, or -DTICKWELL_STATS=1."
        : "Tables of one name are summed, the sick apart from the healthy. " +
          "Figures in brackets are an ideal hash's at the same load.",
    titles: [
      "Table",
      "Verdict",
      "Tables",
      "Entries",
      "Load",
      "Memory",
      "Hit probes",
      "Miss probes",
    ],
    meanings: MEANINGS,
    cards: [...unhealthy, ...healthy].map(tableCard),
  });
}
