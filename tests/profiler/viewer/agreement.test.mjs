// Holds the page's analysis to the C++ one: for generated profiles and views, the command line
// that the page shows must print the page's figures.

import assert from "node:assert/strict";
import { test } from "node:test";
import { page, profileInPage } from "./page_modules.mjs";
import { randomPath, randomSource, randomState } from "./random_views.mjs";
import { makeProfile, shell, tickwell } from "./tools.mjs";

const PROFILES = 8;
const VIEWS_OF_EACH = 40;

const figures = (self, total) => [self.weight, total.weight, self.ticks, total.ticks];
const reportedFigures = (row) => [row.self, row.total, row.self_samples, row.total_samples];

/** Collapsed resources get their ids in the order of use, so only names can be compared. */
function nameOf(profile, func) {
  return page.displayName(profile, func);
}

function treeByPath(profile, tree) {
  const rows = {};
  const pending = [...tree.children(page.ROOT)];
  for (const node of pending) {
    const path = page.pathOf(tree, node).map((func) => nameOf(profile, func));
    const category = page.CATEGORY_NAMES[tree.category[node]];
    rows[path.join(";")] = [...figures(tree.self.get(node), tree.total.get(node)), category];
    pending.push(...tree.children(node));
  }
  return rows;
}

function reportedTreeByPath(report) {
  const path = [];
  const entries = report.tree.map((row) => {
    path.splice(row.depth - 1, path.length, row.display_name);
    return [path.join(";"), [...reportedFigures(row), row.category]];
  });
  return Object.fromEntries(entries);
}

function totalsByName(profile, { self, total }) {
  const entry = (func) => [nameOf(profile, func), figures(self.get(func), total.get(func))];
  return Object.fromEntries(Array.from(total.usedRows(), entry));
}

function reportedByName(rows) {
  return Object.fromEntries(rows.map((row) => [row.display_name, reportedFigures(row)]));
}

function assertLines(profile, view, func, report, command) {
  const { rowOfLine, self, total } = page.lineTotals(profile, view.stacks, view.rowSelf, func);
  const shown = [...rowOfLine].map(([line, row]) => [line, figures(self.get(row), total.get(row))]);
  const reported = report.source
    .filter((row) => row.total > 0)
    .map((row) => [row.line, reportedFigures(row)]);
  assert.deepEqual(new Map(shown), new Map(reported), command);
}

function assertCalls(profile, view, func, report, command) {
  for (const [sum, rows] of [
    [page.callerTotals, report.callers],
    [page.calleeTotals, report.callees],
  ]) {
    const totals = sum(view.upright, page.functionCount(profile), func);
    assert.deepEqual(totalsByName(profile, totals), reportedByName(rows), command);
  }
}

function assertGroups(profile, view, grouping, report, command) {
  const { values, sums } = page.groupsOf(profile, view, grouping);
  const nameOfGroup = (row) =>
    grouping === "thread-state" ? page.stateOf(profile, row) : (values[row] ?? "");
  const shown = Array.from(sums.usedRows(), (row) => [nameOfGroup(row), sums.weight(row)]);
  const reported = {
    "thread-state": () => report.thread_states,
    "vm-state": () => report.vm_states,
    "label:tenant": () => [...report.labels[0].values, report.labels[0].unlabelled],
  }
    [grouping]()
    .filter(({ weight }) => weight > 0)
    .map(({ state, name, weight }) => [state ?? name ?? "", weight]);
  assert.deepEqual(new Map(shown), new Map(reported), command);
}

function checkView(profile, state, view) {
  const command = page.commandLine(profile, state, view);
  const report = JSON.parse(shell(`${command} --json`));
  const functions = page.functionTotals(view.upright, page.functionCount(profile));
  const { tab, grouping, selection } = state;
  const func = selection.at(-1);

  assert.equal(view.tree.total.weight(page.ROOT), report.total, command);
  assert.deepEqual(totalsByName(profile, functions), reportedByName(report.functions), command);
  if (page.hasNodes(tab)) {
    assert.deepEqual(treeByPath(profile, view.tree), reportedTreeByPath(report), command);
  } else if (tab === "groups") assertGroups(profile, view, grouping, report, command);
  else if (func !== undefined) {
    (tab === "source" ? assertLines : assertCalls)(profile, view, func, report, command);
  }
}

test("the page's command line prints the page's figures for generated views", async () => {
  const kindsSeen = new Set();
  for (let seed = 0; seed < PROFILES; seed++) {
    const profile = await profileInPage("convert", makeProfile("random", seed));
    const makeView = page.viewMaker(profile);
    const random = randomSource(seed);
    for (let round = 0; round < VIEWS_OF_EACH; round++) {
      const state = randomState(profile, makeView, random);
      const view = makeView(state, page.searchDrops(profile, state));
      state.selection = randomPath(view.tree, random);
      checkView(profile, state, view);
      if (view.upright.size > 1) for (const { kind } of state.transforms) kindsSeen.add(kind);
    }
  }
  assert.equal(kindsSeen.size, 10);
});

test("a page opens on the view that its command asked for", async () => {
  const file = makeProfile("random", 1);
  const flags = `--thread worker --range 0.02, --implementation script --collapse-resource lib.lua
    --implementation combined --merge-function B --search a --search e --sample-type samples`;
  const words = flags.split(/\s+/);
  const profile = await profileInPage("convert", file, ...words);
  const state = page.firstState(profile);
  const view = page.viewMaker(profile)(state, false);
  const report = JSON.parse(
    shell(`tickwell report ${file} ${words.join(" ")} --tree --top 0 --json`),
  );
  assert.ok(report.tree.length > 5);
  assert.deepEqual(treeByPath(profile, view.tree), reportedTreeByPath(report));
  assert.deepEqual(
    state.transforms.map((step) => page.breadcrumb(profile, step)),
    report.breadcrumbs.slice(1),
  );
  checkView(profile, state, view);
});

function checkComparison(profile, state, view, verdicts) {
  const command = page.commandLine(profile, state, view);
  const report = JSON.parse(shell(`${command} --json`));
  const totals = page.functionTotals(view.upright, page.functionCount(profile));
  const functions = totals.total.usedRows();
  assert.equal(functions.length, report.functions.length, command);
  for (const func of functions) {
    const row = report.functions.find((found) => found.display_name === nameOf(profile, func));
    for (const sum of ["self", "total"]) {
      const { before, after, isNoise } = view.judge(totals[sum].get(func));
      const error = Math.abs(before - row[sum].before) + Math.abs(after - row[sum].after);
      assert.ok(error <= 1e-9 * (before + after), command);
      assert.equal(isNoise, row[sum].is_noise, `${row.name} in ${command}`);
      verdicts.add(isNoise);
    }
  }
}

test("a comparison's command line prints the page's changes and noise", async () => {
  const verdicts = new Set();
  for (const flags of [[], ["--normalize"], ["--sample-type", "samples"]]) {
    const files = [makeProfile("app", 0), makeProfile("app", flags.length + 1)];
    const profile = await profileInPage("diff", ...files, ...flags);
    const makeView = page.viewMaker(profile);
    const random = randomSource(flags.length);
    for (let round = 0; round < 10; round++) {
      const state = { ...randomState(profile, makeView, random), tab: "functions" };
      if (round < 5) state.range = null;
      checkComparison(profile, state, makeView(state, page.searchDrops(profile, state)), verdicts);
    }
  }
  assert.equal(verdicts.size, 2);
});

test("a comparison of heaps has the command's noise, in every sample type", async () => {
  const verdicts = new Set();
  for (const format of ["tw", "pprof"]) {
    const files = [1, 2].map((seed) => `blocks-${seed}.${format}`);
    for (const [side, file] of files.entries()) {
      tickwell("convert", makeProfile("blocks", side), "--to", format, "-o", file);
    }
    for (const flags of [[], ["--normalize"]]) {
      const profile = await profileInPage("diff", ...files, ...flags);
      assert.equal(profile.weightTypes.length, 4);
      for (const weight of profile.weightTypes.keys()) {
        const state = { ...page.firstState(profile), tab: "functions", weight };
        checkComparison(profile, state, page.viewMaker(profile)(state, false), verdicts);
      }
    }
  }
  assert.equal(verdicts.size, 2);
});
