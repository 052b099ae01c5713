// Does nothing but make and drop functions.
var made = 0;
for (var i = 0; i < 30000; i++) {
  made += eval("(function f" + i + "(x) { return x + " + i + "; })").length;
}
