// TopScreen draws a TopTable in the terminal, and takes its keys.
//
// Threads: any, besides one of its own, which alone calls ncurses.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "profiler/base/result.h"
#include "profiler/live/top_table.h"

namespace tickwell {

class TopScreen {
 public:
  // Whether standard input and output are a terminal that can be drawn on.
  static bool IsPossible();

  struct Actions {
    std::function<void()> quit;
    // Returns a sentence to show.
    std::function<std::string(const Profile&)> save;
  };

  explicit TopScreen(Actions actions);
  // Gives the terminal back.
  ~TopScreen();

  void Add(Profile interval);

 private:
  void Run();
  void TakeKey(int key);
  void ChooseNextThread();
  void Draw(const TopTable& table) const;

  const Actions actions_;
  std::mutex mutex_;
  TopTable table_;
  bool has_changed_ = true;
  std::atomic<bool> is_closing_ = false;

  // The screen's thread's.
  TopView view_;
  std::optional<TopTable> paused_;
  std::vector<TopThread> threads_left_;
  std::string message_;

  std::thread thread_;
};

}  // namespace tickwell
