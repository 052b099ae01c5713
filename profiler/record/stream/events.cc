#include "profiler/record/stream/events.h"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "profiler/record/stream/sized.h"

namespace tickwell {
namespace {

template <typename T>
concept HasFields = requires(T& value) {
  T::Fields(value);
};
template <typename T>
concept Plain = !HasFields<T> && std::has_unique_object_representations_v<T>;

class EventWriter {
 public:
  std::string Take() { return std::move(out_); }

  void Put(const Plain auto& value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  template <HasFields T>
  void Put(const T& value) {
    std::apply([this](const auto&... field) { (Put(field), ...); },
               T::Fields(value));
  }
  void Put(const std::string& text) {
    Put(text.size());
    out_ += text;
  }
  template <typename T>
  void Put(const std::vector<T>& items) {
    Put(items.size());
    for (const T& item : items) Put(item);
  }
  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }
  template <typename... T>
  void Put(const std::variant<T...>& value) {
    Put(static_cast<uint8_t>(value.index()));
    std::visit([this](const auto& held) { Put(held); }, value);
  }

 private:
  std::string out_;
};

// Each Get returns false if the bytes run out or make no sense.
class EventReader {
 public:
  explicit EventReader(std::span<const std::byte> bytes) : rest_(bytes) {}
  bool is_at_end() const { return rest_.empty(); }

  bool Get(Plain auto& value) { return Copy(&value, sizeof(value)); }
  bool Get(bool& value) {
    uint8_t byte = 0;
    const bool is_there = Get(byte);
    value = byte != 0;
    return is_there;
  }
  template <HasFields T>
  bool Get(T& value) {
    return std::apply([this](auto&... field) { return (Get(field) && ...); },
                      T::Fields(value));
  }
  bool Get(std::string& text) {
    size_t size = 0;
    if (!Get(size) || size > rest_.size()) return false;
    text.resize(size);
    return Copy(text.data(), size);
  }
  template <typename T>
  bool Get(std::vector<T>& items) {
    size_t count = 0;
    if (!Get(count)) return false;
    while (items.size() < count) {
      if (!Get(items.emplace_back())) return false;
    }
    return true;
  }
  template <typename T>
  bool Get(std::optional<T>& value) {
    bool is_set = false;
    return Get(is_set) && (!is_set || Get(value.emplace()));
  }
  template <typename... T>
  bool Get(std::variant<T...>& value) {
    uint8_t index = 0;
    uint8_t next = 0;
    return Get(index) &&
           ((next++ == index && Get(value.template emplace<T>())) || ...);
  }

 private:
  bool Copy(void* out, size_t size) {
    if (size > rest_.size()) return false;
    if (size != 0) std::memcpy(out, rest_.data(), size);
    rest_ = rest_.subspan(size);
    return true;
  }

  std::span<const std::byte> rest_;
};

// What replay relies on.
struct IsSound {
  bool operator()(const auto&) const { return true; }
  bool operator()(const CodeEvent& event) const {
    return std::visit(*this, event);
  }
  bool operator()(const FunctionInfo& function) const {
    return function.tag <= CodeTag::kStub &&
           std::ranges::is_sorted(function.positions, {}, &tw_position::offset);
  }
  bool operator()(const AddVm& event) const {
    return event.describer <= Describer::kCPython;
  }
  bool operator()(const AddCode& code) const {
    for (size_t i = 0; i < code.inlined.size(); ++i) {
      if (code.inlined[i].caller > i || !(*this)(code.inlined[i].function))
        return false;
    }
    return code.start + code.length > code.start &&
           (code.columns.empty() || code.columns.size() == code.lines.size()) &&
           (*this)(code.function) &&
           std::ranges::is_sorted(code.lines, {}, &tw_line::offset) &&
           std::ranges::all_of(code.lines, [&](const tw_line& row) {
             return row.inlined <= code.inlined.size();
           });
  }
  bool operator()(const DefineFunction& event) const {
    return (*this)(event.function);
  }
  bool operator()(const DefineVmState& event) const {
    return event.state < kMaxVmStates;
  }
  bool operator()(const AddMarker& marker) const {
    const int64_t start_ns = marker.start_ns.value_or(0);
    return start_ns >= 0 && start_ns <= marker.end_ns &&
           marker.end_ns <= kLatestTimeNs;
  }
  bool operator()(const DeoptimizeCode& event) const {
    return event.time_ns >= 0 && event.time_ns <= kLatestTimeNs;
  }
  bool operator()(const LogCode& event) const {
    return event.log <= preload::CodeLog::kCopies;
  }
};

}  // namespace

std::optional<FunctionInfo> CopyFunction(const tw_function* given) {
  const std::optional<tw_function> function =
      given != nullptr ? CopySized(given) : std::nullopt;
  if (!function || function->name == nullptr || function->tag > TW_TAG_STUB ||
      (function->positions == nullptr && function->position_count != 0)) {
    return std::nullopt;
  }
  const auto text = [](const char* maybe) { return maybe ? maybe : ""; };
  FunctionInfo info = {
      .prefix = text(function->prefix),
      .name = function->name,
      .resource = text(function->resource),
      .line = function->line,
      .tag = static_cast<CodeTag>(function->tag),
      .object = function->object,
      .column = function->column,
      .positions = {function->positions,
                    function->positions + function->position_count}};
  if (!IsSound()(info)) return std::nullopt;
  return info;
}

std::string EncodeEvent(const Event& event) {
  EventWriter writer;
  writer.Put(event);
  return writer.Take();
}

std::optional<Event> DecodeEvent(std::span<const std::byte> bytes) {
  EventReader reader(bytes);
  Event event;
  if (!reader.Get(event) || !reader.is_at_end() ||
      !std::visit(IsSound(), event.what)) {
    return std::nullopt;
  }
  return event;
}

}  // namespace tickwell
