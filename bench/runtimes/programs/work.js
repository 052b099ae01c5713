// Does some milliseconds of work for each line of input.

const fs = require("node:fs");

/** @typedef {{left: Tree, right: Tree} | {n: number}} Tree */

/** @param {number} depth @returns {Tree} */
function tree(depth) {
  return depth ? { left: tree(depth - 1), right: tree(depth - 1) } : { n: 1 };
}

/** @param {Tree} node @returns {number} */
function sum(node) {
  return "n" in node ? node.n : sum(node.left) + sum(node.right);
}

function work() {
  sum(JSON.parse(JSON.stringify(tree(12))));
  Array.from({ length: 8000 }, (_, i) => (i * 7919) % 8009)
    .sort((a, b) => a - b)
    .join(" ")
    .replace(/\d+7\b/g, (digits) => String(digits.length));
}

const byte = Buffer.alloc(1);
while (fs.readSync(0, byte) === 1) {
  work();
  fs.writeSync(1, `turn ${process.pid}\n`);
}
