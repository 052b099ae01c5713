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

// What the Firefox Profiler saves. A cell whose flag is clear holds 0.
inline constexpr std::string_view kSharedFirefoxInput = R"json({
  "meta": {"preprocessedProfileVersion": 75, "interval": 1, "categories":
    [{"name": "Kernel", "subcategories": ["Other"]}, {"name": "Turbofan"}]},
  "libs": [{"path": "/bin/other"}, {"path": "/lib/libc.so", "codeId": "ab"}],
  "shared": {"stringArray": ["0x1f", "libc.so", "fib", "a.js", "a.ts", "run"],
    "sources": {"filename": [3, 4]},
    "sourceLocationTable": {"source": [1, 1], "line": [20, 22], "column": [1, 5]},
    "resourceTable": {"name": [1], "type": [1]},
    "funcTable": {"name": [0, 2, 5], "flags": [4, 25, 89], "resource": [0, 0, 0],
      "source": [0, 0, 0], "lineNumber": [0, 3, 1], "originalLocation": [0, 0, 0]},
    "frameTable": {"func": [0, 1, 2], "flags": [6, 21, 64], "address": [31, 0, 0],
      "lib": [1, 0, 0], "category": [0, 1, 0], "line": [0, 4, 0],
      "originalLocation": [0, 0, 1]},
    "stackTable": {"frame": [0, 1, 2], "prefixOffset": [0, 1, 2]}},
  "threads": [
    {"name": "a", "samples": {"stack": [1, 2], "timeDeltas": [1, 2], "weight": [4, 1]}},
    {"name": "b", "samples": {"stack": [1], "timeDeltas": [1], "weight": null}}]})json";

inline constexpr std::string_view kHeapprofileInput = R"json({"head":
  {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "id": 1, "children": [
    {"callFrame": {"functionName": "grow", "url": "a.js", "lineNumber": 0},
     "selfSize": 4096, "id": 2, "children": []}]},
  "samples": [{"size": 2048, "nodeId": 2}, {"size": 2048, "nodeId": 2},
              {"size": 64, "nodeId": 9}]})json";

// Two processes use one id, and a later chunk comes first.
inline constexpr std::string_view kTraceEventsInput = R"json([
  {"ph": "M", "name": "thread_name", "pid": 5, "tid": 6, "args": {"name": "CrRendererMain"}},
  {"ph": "X", "name": "Layout", "pid": 5, "tid": 6, "ts": 900, "dur": 5},
  {"ph": "P", "name": "Profile", "id": "0x1", "pid": 5, "tid": 6, "args": {"data": {"startTime": 1000}}},
  {"ph": "P", "name": "Profile", "id": "0x1", "pid": 8, "tid": 8, "args": {"data": {"startTime": 3000}}},
  {"ph": "P", "name": "ProfileChunk", "id": "0x1", "pid": 5, "tid": 7, "ts": 1900, "args": {"data": {
    "cpuProfile": {"nodes": [{"id": 3, "parent": 2, "callFrame": {"functionName": "g"}}], "samples": [3]},
    "timeDeltas": [300]}}},
  {"ph": "P", "name": "ProfileChunk", "id": "0x1", "pid": 5, "tid": 7, "ts": 1500, "args": {"data": {
    "cpuProfile": {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}},
      {"id": 2, "parent": 1, "callFrame": {"functionName": "f", "url": "a.js", "lineNumber": 2}}],
      "samples": [2, 2]}, "timeDeltas": [100, 100], "lines": [4, 5]}}},
  {"ph": "P", "name": "ProfileChunk", "id": "0x1", "pid": 8, "tid": 9, "ts": 3500, "args": {"data": {
    "cpuProfile": {"nodes": [{"id": 2, "callFrame": {"functionName": "h"}}], "samples": [2, 2]},
    "timeDeltas": [10, 50]}}}])json";

}  // namespace tickwell::testing
