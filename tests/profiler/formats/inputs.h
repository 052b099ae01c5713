// Small files in the forms that other producers write and ours do not.

#pragma once

#include <string_view>

namespace tickwell::testing {

inline constexpr std::string_view kPerfScriptInput =
    "# captured on : today\n"
    "#\n"
    "Web Worker 2 100/101 [003]  5.000100:    1000000 cpu-clock:u: \n"
    "\t    7f10 JS:*get size /my app/a.js:3:9+0x1d (/tmp/perf-100.map)\n"
    "\t    12ab helper+0x4 (inlined)\n"
    "\t    12ab ns::run(int (*)())+0x4 (/opt/a (old)/vm (deleted))\n"
    "\t      99 [unknown] (/lib/libc.so.6)\n"
    "\n"
    "vm 100/100 [000]  5.000300: PERF_RECORD_COMM: vm:100/100\n"
    "vm 100/100 [000]  5.002100:          7 page-faults: \n"
    "\tffffffff81000cb2 fault+0x22 ([kernel.kallsyms])\n"
    "  fault.c:12\n"
    "\n"
    "vm 100/100 [000]  5.003100:    3000000 cpu-clock:u: \n"
    "\n";

inline constexpr std::string_view kCpuprofileInput = R"json({"nodes": [
  {"id": 1, "callFrame": {"functionName": "(root)"}, "children": [9]},
  {"id": 7, "parent": 9, "hitCount": 3, "callFrame":
    {"functionName": "", "url": "a.js", "lineNumber": 4, "columnNumber": 0},
    "positionTicks": [{"line": 6, "ticks": 1}, {"line": 8, "ticks": 1}]},
  {"id": 9, "callFrame": {"functionName": "main", "url": "a.js", "lineNumber": 0}},
  {"id": 2, "parent": 1, "hitCount": 1,
    "callFrame": {"functionName": "(garbage collector)", "url": ""}}],
  "startTime": 1000, "endTime": 2000,
  "samples": [7, 7, 2], "timeDeltas": [100, 500, -200]})json";

inline constexpr std::string_view kOldCpuprofileInput = R"json({"head":
  {"functionName": "(root)", "id": 1, "children": [
    {"functionName": "f", "url": "a.js", "lineNumber": 5, "id": 2}]},
  "startTime": 1, "endTime": 1.5, "samples": [2, 2],
  "timestamps": [1000000, 1250000]})json";

inline constexpr std::string_view kEventedInput = R"json({
  "shared": {"frames": [{"name": "a"}, {"name": "b", "file": "x.py", "line": 2}]},
  "profiles": [
    {"type": "evented", "name": "t", "unit": "milliseconds", "startValue": 10,
     "events": [{"type": "O", "frame": 0, "at": 11}, {"type": "O", "frame": 1, "at": 12},
                {"type": "C", "frame": 1, "at": 15}, {"type": "C", "frame": 0, "at": 16}]},
    {"type": "sampled", "unit": "bytes", "samples": [[0, 1]], "weights": [64]}]})json";

inline constexpr std::string_view kSamplyInput = R"json({
  "meta": {"preprocessedProfileVersion": 49, "interval": 1, "categories":
    [{"name": "Kernel", "subcategories": ["Other"]}, {"name": "Turbofan"}]},
  "libs": [{"path": "/lib/libc.so", "codeId": "ab"}],
  "threads": [{"name": "node", "pid": "7", "tid": "8.1",
    "stringArray": ["0x1f", "libc.so", "fib /a.js:3:1", "io"],
    "resourceTable": {"name": [1], "lib": [0]},
    "funcTable": {"name": [0, 2], "isJS": [false, true], "resource": [0, -1]},
    "frameTable": {"func": [0, 1], "address": [31, -1], "category": [0, 1]},
    "stackTable": {"frame": [0, 1], "prefix": [null, 0]},
    "samples": {"stack": [1, null, 0], "time": [1, 2, 3], "weight": [4, 1, 1]},
    "markers": {"name": [3, 3], "phase": [2, 3], "startTime": [1, null],
                "endTime": [null, 2], "data": [{"name": 1}, null]}}]})json";

}  // namespace tickwell::testing
