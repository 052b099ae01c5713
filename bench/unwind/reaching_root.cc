#include <cstdlib>
#include <random>

#include "bench/harness/harness.h"
#include "bench/unwind/reports.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

constexpr char kLuaScript[] = R"(
  local step = coroutine.wrap(function()
    while true do
      local words = {}
      for i = 1, 200 do words[i] = ("%g"):format(math.sin(i)) end
      table.sort(words, function(a, b) return a > b end)
      coroutine.yield(table.concat(words):gsub("%d", string.upper))
    end
  end)
  while os.clock() < 2 do pcall(error, step()) end
)";

constexpr char kPythonScript[] = R"(
import decimal, hashlib, json, re, time, zlib
while time.process_time() < 2:
    text = json.dumps([{"n": str(decimal.Decimal(i).sqrt())} for i in range(200)])
    sorted(re.findall(r"\d+", text), key=int)
    hashlib.sha256(zlib.compress(text.encode()) * 100).digest()
)";

std::string TextToCompress() {
  std::minstd_rand random(1);
  std::string text;
  while (text.size() < 3 << 20) text += std::to_string(random() % 50000) + ' ';
  return text;
}

void PrintShareReachingRoot(const std::string& name,
                            const std::vector<std::string>& command,
                            const std::string& input = "") {
  const testing::Scratch scratch;
  const std::string profile = scratch.Path("profile.tw");
  std::vector<std::string> arguments = {"record", "-o", profile, "--"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  if (testing::RunTickwell(arguments, {.input = input}).exit_code != 0) {
    return PrintSkipped(name, "it could not be run");
  }
  const std::string folded =
      testing::RunTickwell({"convert", profile, "--to", "folded", "-o", "-"})
          .out;
  double all = 0;
  double whole = 0;
  for (size_t at = 0, end; (end = folded.find('\n', at)) != folded.npos;
       at = end + 1) {
    const std::string line = folded.substr(at, end - at);
    const double count = std::stod(line.substr(line.rfind(' ')));
    all += count;
    if (line.find("[incomplete]") == line.npos &&
        line.find("[truncated]") == line.npos) {
      whole += count;
    }
  }
  PrintFigure(name, 100 * whole / all, "%", AtLeast(99.5));
}

}  // namespace

void ReportShareReachingRoot() {
  PrintHeading("Samples whose stack reaches the thread's root");
  PrintShareReachingRoot("lua5.4", {"lua5.4", "-e", kLuaScript});
  PrintShareReachingRoot("python3", {"/usr/bin/python3", "-c", kPythonScript});
  PrintShareReachingRoot("xz, on two threads",
                         {"xz", "-T2", "--block-size=1MiB"}, TextToCompress());
  PrintShareReachingRoot("C++ built with -O2 -fomit-frame-pointer",
                         {"bench/unwind/optimised_program"});
}

}  // namespace tickwell::bench
