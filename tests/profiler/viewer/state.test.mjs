// The page's URL, its selection and its sorting, without a browser.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { page, profileInPage } from "./page_modules.mjs";
import { randomPath, randomSource, randomState, randomTransform } from "./random_views.mjs";
import { makeProfile, scratch } from "./tools.mjs";

test("paths have the Firefox Profiler's form", () => {
  const parse = (text) => page.parsePath(text, (index) => index);
  assert.deepEqual(parse("xFFpUMl"), [42297, 25109]);
  assert.deepEqual(parse("0w3"), [0, 1, 2, 3]);
  assert.equal(page.pathText([42297, 25109, 5, 4, 3, 3, 4]), "xFFpUMl5w334");
});

test("any state survives its URL", async () => {
  const profile = await profileInPage("convert", makeProfile("random", 3), "--merge-function", "B");
  const makeView = page.viewMaker(profile);
  const random = randomSource(3);
  for (let round = 0; round < 200; round++) {
    const state = randomState(profile, makeView, random);
    state.selection = randomPath(makeView(state, false).tree, random);
    if (round % 10 === 0) Object.assign(state, { transforms: [], search: "a&b=c #+%2C ü" });
    const fragment = page.fragmentOf(profile, state);
    assert.deepEqual(page.parseFragment(profile, fragment), { state, problems: [] }, fragment);
  }
  assert.equal(page.fragmentOf(profile, page.firstState(profile)), "");
});

test("a wrong part of a URL is named and left out", async () => {
  const profile = await profileInPage("convert", makeProfile("random", 3));
  for (const [part, message] of [
    ["transforms=mf-0~zz-1", /"zz-1": unknown key/],
    ["transforms=f-js-x", /"f-js-x": the path ends in an unfinished number/],
    ["transforms=f-js-0wzzzzzzz0", /outside the profile/],
    ["transforms=mf-999", /"mf-999": function index 999 is outside/],
    ["transforms=cr-js-99-9", /resource index 99 is outside/],
    ["range=3,1", /expected FROM,TO/],
    ["select=zzz0", /outside the profile/],
    ["weight=7", /outside the profile/],
    ["view=pie", /no view "pie"/],
    ["thread=nosuch", /no thread "nosuch"/],
    ["implementation=garbage", /no implementation "garbage"/],
    ["range=-1,0.5", /cannot be negative/],
    ["label=tenant%3Dnobody", /no label "tenant=nobody"/],
    ["thread-state=asleep", /no thread state "asleep"/],
    ["vm-state=warm", /no vm state "warm"/],
    ["sort=name", /no column "name"/],
    ["colour=red", /no such setting/],
  ]) {
    const { state, problems } = page.parseFragment(profile, `${part}&invert=1`);
    assert.match(problems.join(), message);
    assert.deepEqual(state, { ...page.firstState(profile), inverted: true });
  }
});

test("a selection goes where its node went", async () => {
  writeFileSync(join(scratch, "paths.folded"), "a;b;c;d 5\na;b;c;e 9\na;b;b;b;c 1\na;x;c 2\n");
  const profile = await profileInPage("convert", "paths.folded");
  const names = Array.from(profile.functions.name, (name) => profile.strings[name]);
  const ids = (path) => [...path].map((name) => names.indexOf(name));
  const view = (changes) => page.viewMaker(profile)({ ...page.firstState(profile), ...changes });
  const after = (kind, operand) => {
    const [path, implementation] = [ids(operand), "combined"];
    return { transforms: [{ kind, implementation, path, func: path[0] }] };
  };
  for (const [path, from, to, expected] of [
    ["abc", {}, after("merge-function", "b"), "ac"],
    ["abc", {}, after("merge-function", "c"), "ab"],
    ["abcd", {}, after("focus-function", "c"), "cd"],
    ["ab", {}, after("focus-function", "c"), ""],
    ["axc", {}, after("focus-subtree", "ab"), ""],
    ["abc", {}, after("drop-function", "e"), "abc"],
    ["abce", {}, after("drop-function", "e"), ""],
    ["abb", {}, after("collapse-recursion", "b"), "ab"],
    ["abce", {}, after("collapse-function-subtree", "b"), "ab"],
    ["ce", after("focus-subtree", "abc"), {}, "abce"],
    ["ab", {}, { inverted: true }, "ecb"],
    ["cx", { inverted: true }, {}, "ax"],
    ["dc", { inverted: true }, { inverted: true, ...after("focus-inverted-subtree", "dc") }, "c"],
  ]) {
    assert.deepEqual(page.followPath(ids(path), view(from), view(to)), ids(expected), path);
  }
});

test("a followed selection is always a node of the new view", async () => {
  const profile = await profileInPage("convert", makeProfile("random", 4));
  const makeView = page.viewMaker(profile);
  const random = randomSource(4);
  let survivors = 0;
  for (let round = 0; round < 500; round++) {
    const state = randomState(profile, makeView, random);
    const transform = randomTransform(profile, makeView, state, random);
    if (transform === null) continue;
    const changes = random.pick([
      { transforms: [...state.transforms, transform] },
      { transforms: [] },
      { inverted: !state.inverted },
      { implementation: "script" },
    ]);
    const [from, to] = [makeView(state, false), makeView({ ...state, ...changes }, false)];
    const path = randomPath(from.tree, random);
    const followed = page.followPath(path, from, to);
    assert.notEqual(page.nodeAt(to.tree, followed), page.NO_NODE, `round ${round}`);
    if ("inverted" in changes) assert.equal(followed.at(-1), path.at(-1), `round ${round}`);
    if (followed.length > 0) survivors++;
  }
  assert.ok(survivors > 250);
});

test("the radix sort agrees with a stable comparison sort", () => {
  const { below, pick } = randomSource(5);
  const keys = Float64Array.from(
    { length: 5000 },
    () => pick([1, -1, 1e9, 1 / 3]) * (1 + below(900)),
  );
  const items = page.sequence(keys.length).reverse();
  assert.deepEqual(
    [...page.sortedByKey(items, keys)],
    [...items].sort((a, b) => keys[b] - keys[a]),
  );
});

test("ranges and tiny amounts are written as a person would write them", () => {
  assert.equal(page.formatRange([0.303444021, 0.416500201]), "0.303 – 0.417 s");
  assert.equal(page.formatRange([1.00001234, 1.00005678]), "1.0000123 – 1.0000568 s");
  assert.equal(page.formatRange([0.5, Infinity]), "From 0.5 s");
  assert.equal(page.formatRange([-Infinity, 0.5]), "Until 0.5 s");
  assert.deepEqual([page.formatTime(-1e-7), page.formatShare(-1e-7, 1)], ["0", "0.0%"]);
});
