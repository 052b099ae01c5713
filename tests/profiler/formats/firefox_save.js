// Prints a profile as the Firefox Profiler holds it once it has opened a file:
// in the newest version of the processed format.
//   node firefox_save.js PROFILER_CLI_JS FILE
"use strict";

const fs = require("fs");

const [bundle, file] = process.argv.slice(2);
const source = fs.readFileSync(bundle, "utf8").replace(/^#!.*/, "");

// The bundle exports nothing, so its entry point gives way to its loader.
const failure = source.indexOf("Unserializing the profile failed");
const loader = source.slice(source.lastIndexOf("async function ", failure)).match(/(\w+)\(/)[1];
const library = source.replace(/\w+\(\)\.catch\(\w+=>\{console\.error\(`Fatal error.*\s*(?=\/\*!)/, `return ${loader};`);
const load = new Function("require", "module", "__dirname", library)(require, {}, ".");

load(new Uint8Array(fs.readFileSync(file))).then((profile) => {
  const plain = (key, value) => (ArrayBuffer.isView(value) ? Array.from(value) : value);
  process.stdout.write(JSON.stringify(profile, plain));
});
