// For each line of input, works for 40 ms and adds up the gaps in its clock.

const fs = require("node:fs");

/** @returns {string} */
function spin() {
  const start = performance.now();
  let last = start;
  let lost = 0;
  while (last - start < 40) {
    const now = performance.now();
    if (now - last > 0.003 && now - last < 0.3) lost += now - last;
    last = now;
  }
  return `${lost * 1e6} ${(last - start) * 1e6}`;
}

/** @param {number} depth @returns {string} */
function descend(depth) {
  return depth ? descend(depth - 1).trim() : spin();
}

const byte = Buffer.alloc(1);
while (fs.readSync(0, byte) === 1) {
  fs.writeSync(1, `turn ${process.pid} ${descend(20)}\n`);
}
