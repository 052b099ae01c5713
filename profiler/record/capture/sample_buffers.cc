#include "profiler/record/capture/sample_buffers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace tickwell {
namespace {

constexpr size_t kHandlerStackBytes = 128 << 10;

constexpr size_t kMaxLabelOwners = 32;

// Hands out consecutive pieces of zeroed memory.
class Carver {
 public:
  explicit Carver(uintptr_t start) : next_(start) {}

  template <typename T>
  std::span<T> Take(size_t count) {
    constexpr size_t kCacheLine = 64;
    T* first = reinterpret_cast<T*>(next_);
    next_ += (count * sizeof(T) + kCacheLine - 1) / kCacheLine * kCacheLine;
    return {first, count};
  }
  uintptr_t end() const { return next_; }

 private:
  uintptr_t next_;
};

// Builds the buffers at `place`, which is null to only measure them.
size_t LayOut(std::byte* place, uint32_t max_depth, SampleBuffers** built) {
  const size_t page = getpagesize();
  const size_t room = max_depth + 2;
  const auto start = reinterpret_cast<uintptr_t>(place);
  Carver carver(start + page + kHandlerStackBytes);
  const auto self = carver.Take<SampleBuffers>(1);
  const auto walk_memory = carver.Take<unwind::WalkMemory>(1);
  const auto label_owners = carver.Take<LabelOwner>(kMaxLabelOwners);
  const auto notes = carver.Take<NoteBook>(1);
  const auto unwound = carver.Take<unwind::Frame>(max_depth);
  const auto shown = carver.Take<tw_native_frame>(max_depth);
  const auto frames = carver.Take<TickFrame>(4 * room);
  const auto page_copies = carver.Take<unwind::PageCopies>(1);
  const size_t bytes = carver.end() - start;
  if (place == nullptr) return bytes;
  *built = new (self.data()) SampleBuffers{
      .mapping = {place, bytes},
      .max_depth = max_depth,
      .handler_stack_top = reinterpret_cast<std::byte*>(self.data()),

      .walk_memory = walk_memory.data(),
      .page_copies = page_copies.data(),
      .notes = notes.data(),
      .unwound = unwound,
      .shown_to_walkers = shown,
      .native = frames.subspan(0, room),
      .listed = frames.subspan(room, room),
      .merged = {frames.subspan(2 * room, room), frames.subspan(3 * room)},
      .label_owners = label_owners};
  return bytes;
}

}  // namespace

SampleBuffers::Owner SampleBuffers::Create(uint32_t max_depth) {
  // MAP_STACK also keeps huge pages away, which would make every page resident.
  void* mapping =
      mmap(nullptr, LayOut(nullptr, max_depth, nullptr), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  mprotect(mapping, getpagesize(), PROT_NONE);  // Guards the handler's stack.
  SampleBuffers* buffers = nullptr;
  LayOut(static_cast<std::byte*>(mapping), max_depth, &buffers);
  return Owner(buffers);
}

void SampleBuffers::Unmap::operator()(SampleBuffers* buffers) const {
  munmap(buffers->mapping.data(), buffers->mapping.size());
}

}  // namespace tickwell
