// Frees what signal handlers may still be reading, without making them wait.
//
// A handler reads shared tables inside a ReadSection. A writer, holding
// WriterMutex(), unlinks an object and retires it. Retired objects are freed
// at the next moment when no section is open; sections are short and rare.
// Links to such objects use sequentially consistent atomics, so a section that
// opens after that moment cannot find one.

#pragma once

#include <memory>
#include <mutex>

#include "profiler/base/signal_safe.h"

namespace tickwell::unwind {

class ReadSection {
 public:
  SIGNAL_SAFE ReadSection();
  SIGNAL_SAFE ~ReadSection();
  ReadSection(const ReadSection&) = delete;
  ReadSection& operator=(const ReadSection&) = delete;
};

struct Retirable {
  virtual ~Retirable() = default;
  Retirable* next_retired = nullptr;
};

std::mutex& WriterMutex();

// These need WriterMutex().
void Retire(std::unique_ptr<Retirable> object);
void FreeRetired();
// After a fork: the threads that had sections open are gone.
void ForgetReadSections();

}  // namespace tickwell::unwind
