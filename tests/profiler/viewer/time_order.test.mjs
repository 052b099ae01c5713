// Holds the chart's calls to a plain model, which looks at one millisecond at a time.

import assert from "node:assert/strict";
import { test } from "node:test";
import { page, profileInPage } from "./page_modules.mjs";
import { randomSource, randomState } from "./random_views.mjs";
import { makeProfile } from "./tools.mjs";

const MS = 1e6;

/** The nodes, from the root down, of the sample that stands for an instant. */
function nodesAt(profile, view, { start, end }, timeNs) {
  const { stack, timeNs: times, weights } = profile.samples;
  const nodes = [];
  for (let row = start; row < end; row++) {
    const from = profile.waitOfStack[stack[row]] ? times[row] : times[row] - weights[0][row];
    if (timeNs < from || timeNs >= from + weights[0][row] || !view.choice.weights[row]) continue;
    const leaf = view.upright.nodeOfRow[view.stacks.leaf[stack[row]]];
    for (let node = leaf; node !== page.ROOT; node = view.upright.parent[node]) nodes.unshift(node);
  }
  return nodes;
}

test("at every instant, the calls are the stack of that instant's sample", async () => {
  let calls = 0;
  for (let seed = 0; seed < 4; seed++) {
    const profile = await profileInPage("convert", makeProfile("random", seed));
    const makeView = page.viewMaker(profile);
    const random = randomSource(seed);
    for (let round = 0; round < 10; round++) {
      const view = makeView({ ...randomState(profile, makeView, random), threads: [] }, false);
      const depths = page.depthsOf(view.upright.parent);
      const track = random.pick(page.shownTracks(profile, 0, []));
      const levels = page.callsInTimeOrder(profile, view, depths, track, [0, 1], 0);
      for (let timeNs = MS / 2; timeNs < 300 * MS; timeNs += MS) {
        const drawn = levels
          .flat()
          .filter(({ startNs, endNs }) => startNs <= timeNs && timeNs < endNs)
          .map(({ node }) => node);
        const expected = nodesAt(profile, view, track.parts[0], timeNs);
        assert.deepEqual(drawn, expected, `seed ${seed}, round ${round}, at ${timeNs} ns`);
        calls += drawn.length;
      }
    }
  }
  assert.ok(calls > 1000);
});
