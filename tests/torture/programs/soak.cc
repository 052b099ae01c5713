// Records in windows while code is made, run and freed without pause.
//
//   soak SECONDS
//
// Fails unless memory is flat and the windows add up to the CPU time used.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "profiler/base/files.h"
#include "tests/support/findings.h"
#include "tests/support/process.h"
#include "tests/torture/scenes/scene.h"

namespace {

using namespace tickwell;

constexpr int kReadings = 20;
constexpr double kMostGrowth = 1.1;
constexpr double kMostWeightError = 0.02;

double ResidentMb() {
  const std::string sizes = ReadFile("/proc/self/statm").value();
  return std::stod(sizes.substr(sizes.find(' '))) * getpagesize() / (1 << 20);
}

double ThreadCpuNs() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

// Every function, label and marker is new. Returns the peak of each stretch.
std::vector<double> ChurnCode(double seconds) {
  const tw::Vm vm = tw::CreateVm();
  const uint64_t start_ns = tw_now_ns();
  std::vector<double> peaks_mb;
  for (uint64_t turn = 0; peaks_mb.size() < kReadings;) {
    const double end_ns = 1e9 * seconds * (peaks_mb.size() + 1) / kReadings;
    double peak_mb = 0;
    while (tw_now_ns() - start_ns < end_ns) {
      tw_thread_set_label("turn", std::to_string(++turn).c_str());
      tw_marker_add("compile", std::to_string(turn).c_str(), 0);
      torture::CompileAndRun(vm.get(), turn);
      if (turn % 64 == 0) peak_mb = std::max(peak_mb, ResidentMb());
    }
    peaks_mb.push_back(peak_mb);
    fmt::print("{:5.0f} s  {:6.1f} MB  {} functions\n", end_ns / 1e9, peak_mb,
               turn * torture::kFunctionsCompiledAtOnce);
    fflush(stdout);
  }
  return peaks_mb;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const testing::Scratch scratch;
  const std::string path = scratch.Path("soak.tw");
  const tw::Profile profile =
      tw::StartProfile({.path = path.c_str(), .rotate_ms = 5000});
  torture::Require(profile != nullptr, "the profile starts");
  const double before_ns = ThreadCpuNs();
  const std::vector<double> peaks_mb = ChurnCode(atof(arguments[1]));
  const double used_ns = ThreadCpuNs() - before_ns;
  torture::Require(tw_profile_stop(profile.get()) == TW_OK,
                   "every window is written");

  double weight_ns = 0;
  const std::vector<std::string> windows = scratch.List("");
  for (const std::string& window : windows)
    weight_ns += testing::Findings::OfFile(window).weight();
  const auto half = peaks_mb.begin() + kReadings / 2;
  const double growth = *std::max_element(half, peaks_mb.end()) /
                        *std::max_element(peaks_mb.begin(), half);
  fmt::print("peak of the second half over the first: {:.3f}\n", growth);
  fmt::print("weight of {} windows over {:.0f} s of CPU time: {:.4f}\n",
             windows.size(), used_ns / 1e9, weight_ns / used_ns);
  return growth <= kMostGrowth &&
                 std::abs(weight_ns / used_ns - 1) <= kMostWeightError
             ? 0
             : 1;
}
