// TargetStream writes what is learnt of another process, in the records that
// its own capture would have written.
//
// Threads: any.
#pragma once

#include <memory>
#include <string>

#include "profiler/record/stream/events.h"
#include "profiler/record/stream/stream.h"

namespace tickwell {

class TargetStream {
 public:
  // Its process may be writing to the stream too, and is not trusted.
  TargetStream(std::shared_ptr<StreamHeader> header, size_t bytes)
      : header_(std::move(header)), ring_(RingOf(*header_, bytes)) {}

  StreamHeader& header() const { return *header_; }
  const std::shared_ptr<StreamHeader>& shared_header() const { return header_; }
  const Ring& ring() const { return ring_; }

  void Post(const Event& event) const {
    const std::string bytes = EncodeEvent(event);
    CountUnless(
        ring_.Push(RecordKind::kEvent, bytes.size(), 0, [&](std::byte* place) {
          bytes.copy(reinterpret_cast<char*>(place), bytes.size());
        }));
  }

  template <typename Fixed>
  void Post(RecordKind kind, const Fixed& fixed,
            std::string_view rest = {}) const {
    CountUnless(PushFixed(ring_, kind, fixed, rest));
  }

  void Warn(std::string text) const {
    Post({VmId::kNone, AddWarning{std::move(text)}});
  }

 private:
  void CountUnless(bool is_sent) const {
    if (!is_sent) header_->counts.Add(Count::kEventsDropped);
  }

  const std::shared_ptr<StreamHeader> header_;
  const Ring ring_;
};

}  // namespace tickwell
