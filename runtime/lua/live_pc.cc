#include "runtime/lua/live_pc.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace tickwell::lua {
namespace {

// The pc outlives calls, so it is in a register that callees preserve.
#if defined(__x86_64__)
std::array<Address, 6> PreservedRegisters(const mcontext_t& machine) {
  const auto read = [&](int name) { return Address(machine.gregs[name]); };
  return {read(REG_RBX), read(REG_RBP), read(REG_R12),
          read(REG_R13), read(REG_R14), read(REG_R15)};
}
#else
std::array<Address, 10> PreservedRegisters(const mcontext_t& machine) {
  std::array<Address, 10> registers;
  std::copy_n(&machine.regs[19], registers.size(), registers.begin());
  return registers;
}
#endif

constexpr size_t kMaxRegisters = 10;
// Callees that reuse the register save it just below the loop's frame.
constexpr size_t kSavedWordsToSearch = 24;

// Threads may lose each other's votes, which changes no majority.
constinit std::atomic<uint64_t> votes[kMaxRegisters];
constinit std::atomic<uint64_t> ballots;

void CountOne(std::atomic<uint64_t>& count) {
  count.store(count.load(std::memory_order_relaxed) + 1,
              std::memory_order_relaxed);
}

Address FindSavedRegister(const Memory& memory, Address low, Address high,
                          const Prototype& prototype) {
  Address words[kSavedWordsToSearch];
  const size_t count =
      std::min((high - low) / sizeof(Address), std::size(words));
  if (!memory.Copy(high - count * sizeof(Address), words,
                   count * sizeof(Address))) {
    return 0;
  }
  for (size_t i = count; i-- > 0;) {
    if (prototype.Holds(words[i])) return words[i];
  }
  return 0;
}

}  // namespace

Address FindLivePc(const Memory& memory, const tw_walk& walk,
                   const tw_native_frame& loop, const Prototype& prototype) {
  if (walk.ucontext == nullptr) return 0;
  const auto registers = PreservedRegisters(
      static_cast<const ucontext_t*>(walk.ucontext)->uc_mcontext);
  const bool is_in_loop = &loop == &walk.native[0];
  if (is_in_loop) CountOne(ballots);
  size_t winner = 0;
  for (size_t i = 0; i < registers.size(); ++i) {
    if (is_in_loop && prototype.Holds(registers[i])) CountOne(votes[i]);
    if (votes[i] > votes[winner]) winner = i;
  }
  if (2 * votes[winner] <= ballots) return 0;
  if (prototype.Holds(registers[winner])) return registers[winner];
  if (is_in_loop) return 0;
  return FindSavedRegister(memory, walk.native[0].stack_address,
                           loop.stack_address, prototype);
}

}  // namespace tickwell::lua
