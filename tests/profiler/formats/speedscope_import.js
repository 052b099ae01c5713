// Prints "name<TAB>self<TAB>total" for each frame of each profile in a file, as
// speedscope's own importer reads it.
//   node speedscope_import.js SPEEDSCOPE_RELEASE_FOLDER FILE
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [release, file] = process.argv.slice(2);
const context = vm.createContext({ TextDecoder, console: { log() {}, warn() {} } });
vm.runInContext("var window = this, self = this;", context);

// The bundles are made for a browser; without their entry points they only
// define modules.
for (const prefix of ["speedscope.", "import."]) {
  const name = fs.readdirSync(release).find((n) => n.startsWith(prefix) && n.endsWith(".js"));
  const source = fs.readFileSync(path.join(release, name), "utf8");
  vm.runInContext(source.replace(/\},\{\},\[[^\]]*\], null\)/, "},{},[], null)"), context);
}
const modules = context.parcelRequire.modules;
const importer = Object.keys(modules).find((id) =>
  modules[id][0].toString().includes("exports.importProfilesFromArrayBuffer"),
);
const bytes = vm.runInContext("Uint8Array", context).from(fs.readFileSync(file));

context
  .parcelRequire(importer)
  .importProfilesFromArrayBuffer(path.basename(file), bytes.buffer)
  .then((group) => {
    for (const profile of group.profiles) {
      profile.forEachFrame((frame) => {
        console.log([frame.name, frame.getSelfWeight(), frame.getTotalWeight()].join("\t"));
      });
    }
  });
