#include "profiler/live/top_screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <clocale>
#include <cwchar>

// Its macros have names such as `move` and `erase`.
#define NCURSES_NOMACROS
#include <curses.h>
#include <termcap.h>

namespace tickwell {
namespace {

constexpr int kRedrawCheckMs = 50;
constexpr char kKeyHelp[] =
    "s sort   t next thread   a all threads   p pause   w save   q quit";

// Nothing wraps.
void PutLine(int row, const std::string& text, attr_t look = A_NORMAL) {
  std::wstring wide(text.size(), L'\0');
  const size_t length = std::mbstowcs(wide.data(), text.c_str(), wide.size());
  if (length == static_cast<size_t>(-1)) {
    std::ranges::transform(text, wide.begin(), [](unsigned char byte) {
      return byte < 0x80 ? byte : '?';
    });
  } else {
    wide.resize(length);
  }
  wattrset(stdscr, static_cast<int>(look));
  if (wmove(stdscr, row, 0) == ERR) return;
  std::string line;
  int columns = 0;
  for (const wchar_t letter : wide) {
    char bytes[MB_LEN_MAX];
    if ((columns += std::max(wcwidth(letter), 0)) >= COLS) break;
    line.append(bytes, std::max(std::wctomb(bytes, letter), 0));
  }
  waddstr(stdscr, line.c_str());
}

// SIGWINCH goes to the command, and ncurses does not see it.
bool FollowSize() {
  winsize size = {};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0 &&
         (size.ws_row != LINES || size.ws_col != COLS) &&
         resizeterm(size.ws_row, size.ws_col) == OK;
}

}  // namespace

bool TopScreen::IsPossible() {
  const char* name = getenv("TERM");
  return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && name != nullptr &&
         tgetent(nullptr, name) == 1 && tgetstr("cm", nullptr) != nullptr;
}

TopScreen::TopScreen(Actions actions) : actions_(std::move(actions)) {
  std::setlocale(LC_CTYPE, "");
  thread_ = std::thread([this] { Run(); });
}

TopScreen::~TopScreen() {
  is_closing_ = true;
  thread_.join();
}

void TopScreen::Add(Profile interval) {
  const std::lock_guard lock(mutex_);
  table_.Add(std::move(interval));
  has_changed_ = true;
}

void TopScreen::Run() {
  initscr();
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  for (pollfd keys = {STDIN_FILENO, POLLIN}; !is_closing_;
       poll(&keys, 1, kRedrawCheckMs)) {
    if ((keys.revents & (POLLHUP | POLLERR)) != 0) {
      keys.fd = -1;
      actions_.quit();
    }
    const std::lock_guard lock(mutex_);
    for (int key = 0; keys.fd >= 0 && (key = wgetch(stdscr)) != ERR;
         has_changed_ = true)
      TakeKey(key);
    if (FollowSize()) has_changed_ = true;
    view_.most_rows = LINES;
    if (std::exchange(has_changed_, false)) Draw(paused_ ? *paused_ : table_);
  }
  endwin();
}

void TopScreen::TakeKey(int key) {
  message_.clear();
  switch (key) {
    case 's':
      view_.order = static_cast<TopOrder>((Index(view_.order) + 1) %
                                          (Index(TopOrder::kTotalSoFar) + 1));
      return;
    case 't':
      return ChooseNextThread();
    case 'a':
      return view_.thread.reset();
    case 'p':
    case ' ':
      paused_ = paused_ ? std::nullopt : std::optional(table_);
      return;
    case 'w':
      message_ = table_.is_empty() ? "There is nothing to save yet."
                                   : actions_.save(table_.so_far());
      return;
    case 'q':
      message_ = "Ending.";
      return actions_.quit();
    default:
      return;
  }
}

// The order is fixed for one round, or a thread could be passed over.
void TopScreen::ChooseNextThread() {
  if (!view_.thread) threads_left_ = (paused_ ? *paused_ : table_).Threads();
  view_.thread.reset();
  if (threads_left_.empty()) return;
  view_.thread = threads_left_.front();
  threads_left_.erase(threads_left_.begin());
}

void TopScreen::Draw(const TopTable& table) const {
  const TopTable::Text text = table.Render(view_);
  werase(stdscr);
  int row = 0;
  for (const std::string& line : text.heading) PutLine(row++, line);
  PutLine(++row, text.columns, A_REVERSE);
  for (const std::string& line : text.rows) {
    if (++row < LINES - 1) PutLine(row, line);
  }
  PutLine(LINES - 1,
          !message_.empty() ? message_
                            : (paused_ ? "Paused; sampling goes on.   " : "") +
                                  std::string(kKeyHelp),
          A_BOLD);
  wrefresh(stdscr);
}

}  // namespace tickwell
