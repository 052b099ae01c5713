#include "profiler/cli/progress.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "profiler/base/files.h"
#include "profiler/report/text.h"

namespace tickwell::cli {
namespace {

constexpr std::chrono::milliseconds kQuietTime(500);
constexpr std::chrono::milliseconds kRepaintPeriod(200);
constexpr std::string_view kEraseLine = "\r\x1b[K";

bool HasCapableTerminal() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

bool IsBackgroundJob() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

Progress::Progress(std::string activity) : activity_(std::move(activity)) {
  if (!HasCapableTerminal()) return;
  try {
    painter_ = std::thread(&Progress::Paint, this);
  } catch (const std::system_error&) {
    // The work matters more than its display.
  }
}

Progress::~Progress() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  ended_.notify_one();
  painter_.join();
}

void Progress::Show(std::string activity) {
  const std::lock_guard lock(mutex_);
  activity_ = std::move(activity);
}

void Progress::Paint() {
  const auto start = std::chrono::steady_clock::now();
  bool has_painted = false;
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, has_painted ? kRepaintPeriod : kQuietTime,
                          [this] { return has_ended_; })) {
    if (IsBackgroundJob()) continue;
    const auto seconds =
        (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1);
    // Wrapping is off meanwhile, so that a long line can still be erased.
    WriteAll(STDERR_FILENO,
             fmt::format("{}\x1b[?7ltickwell: [{} s] {}\x1b[?7h", kEraseLine,
                         seconds, Printable(activity_)));
    has_painted = true;
  }
  if (has_painted) WriteAll(STDERR_FILENO, kEraseLine);
}

}  // namespace tickwell::cli
