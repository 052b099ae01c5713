// known_shares.js SECONDS: spends about that long in four functions, and prints
// each one's name and CPU seconds.

/** @param {number} n @returns {number} */
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function now() {
  const used = process.cpuUsage();
  return (used.user + used.system) / 1e6;
}

// Each has its own outer loop and is called once, so V8 does not inline it.

/** @param {number} stop */
function arithmetic(stop) {
  let x = 1;
  while (now() < stop) {
    for (let i = 0; i < 1e5; i++) x = (x * 31 + i) % 1000003;
  }
  return x;
}

/** @param {number} stop */
function recursion(stop) {
  while (now() < stop) fib(24);
}

/** @param {number} stop */
function builtins(stop) {
  const map = new Map();
  while (now() < stop) {
    for (let i = 0; i < 1e4; i++) map.set(i, map.has(i));
  }
}

/** @param {number} stop */
function matching(stop) {
  const text = "ab".repeat(1e4);
  while (now() < stop) /(a|b)+c$|^x/y.test(text);
}

const works = [arithmetic, recursion, builtins, matching];
for (const [i, work] of works.entries()) {
  const start = now();
  work(start + (Number(process.argv[2]) * (4 - i)) / 10);
  console.log(work.name, now() - start);
}
