// The output of `tickwell hash --json`.

import { type Child, el } from "../ui/dom";
import { formatNumber, plural } from "../ui/format";
import { pageHeader } from "../ui/page_header";
import { barChart } from "./charts";
import { besideIdeal, type Card, showDocument, verdictBadge } from "./document";

interface ProbeLengths {
  scheme: string;
  load: number;
  hit: number;
  miss: number;
  ideal_hit: number;
  ideal_miss: number;
  cut_short: boolean;
  hit_too_long?: boolean;
  miss_too_long?: boolean;
}

interface RankedHash {
  name: string;
  bits: number;
  passed: boolean;
  verdict: string;
  problems?: string[];
  collisions: number;
  expected_collisions: number;
  low_bits: number;
  high_bits: number;
  modulo?: number;
  avalanche: { mean_bias: number; worst_bias: number; noise: number };
  probes: ProbeLengths[];
  hash_ns: number;
  lookup_ns: number;
}

export interface Ranking {
  kind: "hash-ranking";
  source: string;
  key_type: string;
  keys: number;
  duplicates: number;
  table?: { scheme: string; index: string };
  hashes: RankedHash[];
}

const EVENNESS = "as a multiple of what chance gives. An ideal hash has 1.";
const MEANINGS = {
  Collisions: "Distinct keys that have the same whole hash as another.",
  "Low bits": `Pairs of keys that share a bucket chosen by the hash's low bits, ${EVENNESS}`,
  "High bits": "The same for a bucket chosen by its high bits.",
  Modulo: "The same for a bucket chosen by the remainder after dividing by a prime.",
  "Hit probes":
    "Steps to find a key in your table, at the load where they are furthest from ideal.",
  "Miss probes": "The same for a key that is absent.",
  "Mean avalanche bias":
    "Changing one bit of a key should flip each bit of the hash half of the time. The bias is 0 " +
    "if it does, and 1 if that bit always or never flips. It never flags a hash.",
  "Worst bias": "The largest avalanche bias of any one bit of the key on any one bit of the hash.",
  Hashing: "CPU time to hash one key.",
  Lookup: "CPU time to find a key in a table that uses this hash.",
};

function figure(value: number): string {
  return value < 1000 ? value.toFixed(2) : formatNumber(Math.round(value));
}

function markIf(isCause: boolean | undefined, content: Child): Child {
  return isCause ? el("mark", { class: "cause", title: "A cause of the flag" }, content) : content;
}

/** The probe length that lies furthest above the ideal, among the flagged if there are any. */
function worstProbes({ probes }: RankedHash, kind: "hit" | "miss"): Child {
  const flagged = probes.filter((lengths) => lengths[`${kind}_too_long`]);
  const excess = (lengths: ProbeLengths) => lengths[kind] / lengths[`ideal_${kind}`];
  const [worst] = [...(flagged.length > 0 ? flagged : probes)].sort(
    (a, b) => excess(b) - excess(a),
  );
  if (worst === undefined) return null;
  return markIf(
    flagged.length > 0,
    besideIdeal(figure(worst[kind]), figure(worst[`ideal_${kind}`])),
  );
}

/** A row of charts for hits and one for misses, each with a chart for each way of probing. */
function probeCharts({ probes }: RankedHash, highest: number): Child[] {
  const schemes = [...new Set(probes.map(({ scheme }) => scheme))];
  const scale = { lowest: -1, highest, format: formatNumber };
  return (["hit", "miss"] as const).map((kind) => {
    const charts = schemes.map((scheme) => {
      const bins = probes
        .filter((lengths) => lengths.scheme === scheme)
        .map((lengths) => ({
          label: `${formatNumber(100 * lengths.load)}%${lengths.cut_short ? "*" : ""}`,
          measured: lengths[kind],
          ideal: lengths[`ideal_${kind}`],
        }));
      return barChart(`Probes per ${kind}: ${scheme}`, "load", bins, scale);
    });
    return el("div", { class: "figures" }, ...charts);
  });
}

function hashCard(hash: RankedHash, highest: number, { table }: Ranking): Card {
  const mark = (problem: string, content: Child) =>
    markIf(hash.problems?.includes(problem), content);
  const isCut = hash.probes.some((lengths) => lengths.cut_short);
  return {
    name: hash.name,
    verdict: verdictBadge(hash.passed ? "good" : "bad", hash.passed ? "pass" : "flagged"),
    summary: [
      `${hash.bits}`,
      mark(
        "collisions",
        besideIdeal(formatNumber(hash.collisions), figure(hash.expected_collisions)),
      ),
      mark("low-bits", figure(hash.low_bits)),
      mark("high-bits", figure(hash.high_bits)),
      ...(table?.index === "modulo" ? [mark("modulo", figure(hash.modulo ?? 1))] : []),
      ...(table ? [worstProbes(hash, "hit"), worstProbes(hash, "miss")] : []),
      besideIdeal(figure(hash.avalanche.mean_bias), figure(hash.avalanche.noise)),
      figure(hash.avalanche.worst_bias),
      `${figure(hash.hash_ns)} ns`,
      `${figure(hash.lookup_ns)} ns`,
    ],
    content: [
      el("p", { class: "diagnosis" }, hash.verdict),
      ...probeCharts(hash, highest),
      isCut && el("p", { class: "hint" }, "* Cut short, so the true figure is higher."),
    ],
  };
}

export function showRanking(ranking: Ranking): void {
  // One scale for all hashes lets their charts be compared.
  const longest = ranking.hashes
    .flatMap(({ probes }) => probes)
    .reduce((most, { hit, miss, ideal_miss }) => Math.max(most, hit, miss, ideal_miss), 10);
  const chips = [
    plural(ranking.keys, `distinct ${ranking.key_type} key`),
    plural(ranking.duplicates, "duplicate"),
  ];
  const { table } = ranking;
  if (table) chips.push(`${table.scheme} table, ${table.index} index`);
  showDocument({
    header: pageHeader(`Hashes on ${ranking.source}`, chips),
    introduction:
      "Best first. Figures in brackets are an ideal hash's. " +
      "Probes are counted with the hash used unmixed. A marked figure caused a flag.",
    titles: [
      "Hash",
      "Verdict",
      "Bits",
      "Collisions",
      "Low bits",
      "High bits",
      ...(table?.index === "modulo" ? ["Modulo"] : []),
      ...(table ? ["Hit probes", "Miss probes"] : []),
      "Mean avalanche bias",
      "Worst bias",
      "Hashing",
      "Lookup",
    ],
    meanings: MEANINGS,
    cards: ranking.hashes.map((hash) => hashCard(hash, Math.ceil(Math.log10(longest)), ranking)),
  });
}
