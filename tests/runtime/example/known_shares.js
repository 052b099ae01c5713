// Each loop takes a fifth of the time.
function spin(turns) {
  for (var i = 0, sum = 0; i < turns; i++) sum += i;
}

function light() {
  for (var i = 0, turns = 100000, sum = 0; i < turns; i++) sum += i;
}

function heavy() {
  for (var i = 0, turns = 100000, sum = 0; i < turns; i++) sum += i;
  spin(100000);
}

function inCoroutine() {
  var body = function () { spin(100000); };
  Duktape.Thread.resume(new Duktape.Thread(body));
  for (var i = 0, turns = 100000, sum = 0; i < turns; i++) sum += i;
}

for (var end = Date.now() + 3000; Date.now() < end; ) {
  [light, heavy, inCoroutine].forEach(function (work) { work(); });
}
