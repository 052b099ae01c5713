// Script calls, calls of built-ins, callbacks and garbage.
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function sortAndJoin(count) {
  var rows = [];
  for (var i = 0; i < count; i++) rows.push({ key: Math.floor((i * 7919) % 1009) });
  rows.sort(function (a, b) {
    return a.key - b.key;
  });
  return JSON.stringify(rows).length;
}

for (var round = 0; round < 10; round++) {
  fib(23);
  sortAndJoin(3000);
}
