// Progress tells a waiting user what is being done, on one line of standard
// error that it erases on destruction. Print nothing else while it lives.
//
// It shows nothing unless that is a terminal, nor in its first half second.

#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace tickwell::cli {

class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Show(std::string activity);

 private:
  // On a thread of its own, since most of the work is single long calls.
  void Paint();

  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  std::string activity_;
  std::thread painter_;
};

}  // namespace tickwell::cli
