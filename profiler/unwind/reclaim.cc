#include "profiler/unwind/reclaim.h"

#include <atomic>
#include <utility>

namespace tickwell::unwind {
namespace {

constinit std::atomic<int> open_sections = 0;
constinit std::mutex writer_mutex;
Retirable* retired = nullptr;

}  // namespace

ReadSection::ReadSection() { ++open_sections; }
ReadSection::~ReadSection() { --open_sections; }

std::mutex& WriterMutex() { return writer_mutex; }

void Retire(std::unique_ptr<Retirable> object) {
  object->next_retired = retired;
  retired = object.release();
}

void FreeRetired() {
  if (retired == nullptr || open_sections != 0) return;
  while (retired != nullptr) {
    delete std::exchange(retired, retired->next_retired);
  }
}

void ForgetReadSections() { open_sections = 0; }

}  // namespace tickwell::unwind
