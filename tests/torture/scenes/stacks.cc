// Hosts that run on something other than an ordinary stack.

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <csetjmp>
#include <csignal>

#include "tests/torture/scenes/scene.h"

// Calls `work` on another stack, as hand-written switches do: with no unwind
// information, and garbage in the frame pointer.
extern "C" void CallWithoutCfi(void* argument, void (*work)(void*), void* top);
#ifdef __x86_64__
asm(R"(
  .pushsection .text
CallWithoutCfi:
  push %rbp
  push %rbx
  mov %rsp, %rbx
  mov %rdx, %rsp
  mov $0x7f0000001230, %rbp
  call *%rsi
  mov %rbx, %rsp
  pop %rbx
  pop %rbp
  ret
  .popsection
)");
#else
asm(R"(
  .pushsection .text
CallWithoutCfi:
  stp x29, x30, [sp, -32]!
  str x19, [sp, 16]
  mov x19, sp
  mov sp, x2
  mov x29, 0x1230
  blr x1
  mov sp, x19
  ldr x19, [sp, 16]
  ldp x29, x30, [sp], 32
  ret
  .popsection
)");
#endif

namespace tickwell::torture {
namespace {

// Between two pages that fault.
class GuardedStack {
 public:
  explicit GuardedStack(size_t bytes)
      : bytes_((bytes + page_ - 1) / page_ * page_) {
    mapping_ = static_cast<char*>(mmap(nullptr, bytes_ + 2 * page_, PROT_NONE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    Require(mprotect(low(), bytes_, PROT_READ | PROT_WRITE) == 0,
            "a stack is mapped");
  }
  GuardedStack(const GuardedStack&) = delete;
  GuardedStack& operator=(const GuardedStack&) = delete;
  ~GuardedStack() { munmap(mapping_, bytes_ + 2 * page_); }

  char* low() const { return mapping_ + page_; }
  char* top() const { return low() + bytes_; }
  size_t bytes() const { return bytes_; }

 private:
  const size_t page_ = getpagesize();
  const size_t bytes_;
  char* mapping_;
};

// For the scene's own frames, and so many of the kernel's signal frames.
size_t StackBytesFor(int signals) {
#ifdef __SANITIZE_ADDRESS__
  constexpr size_t kOwnBytes = 32 << 10;
#else
  constexpr size_t kOwnBytes = 2 << 10;
#endif
  return signals * getauxval(AT_MINSIGSTKSZ) + kOwnBytes;
}

void ChurnInPlace(void* value) {
  auto& seed = *static_cast<uint64_t*>(value);
  seed = Churn(seed, 200);
}

uint64_t TinyThreadRound(uint64_t seed) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + StackBytesFor(1));
  const auto work = [](void* value) -> void* {
    tw_thread_current();
    for (int i = 0; i < 40; ++i) ChurnInPlace(value);
    return nullptr;
  };
  pthread_t thread;
  Require(pthread_create(&thread, &attributes, work, &seed) == 0,
          "a thread starts");
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return seed;
}

thread_local uint64_t value_in_handler;
thread_local sigjmp_buf after_fault;

void HandleFaults(tw_profile_options&) {
  struct sigaction action = {};
  action.sa_handler = [](int) {
    ChurnInPlace(&value_in_handler);
    siglongjmp(after_fault, 1);
  };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
}

[[gnu::noinline]] void FaultAt(volatile char* address) {
  if (sigsetjmp(after_fault, 1) == 0) *address = 1;
}

uint64_t AlternateStackRound(uint64_t seed) {
  const GuardedStack stack(StackBytesFor(2));
  const stack_t alternate = {stack.low(), 0, stack.bytes()};
  stack_t previous;
  Require(sigaltstack(&alternate, &previous) == 0, "sigaltstack works");
  value_in_handler = seed;
  for (int i = 0; i < 8; ++i) {
    FaultAt(stack.top());
    ChurnInPlace(&value_in_handler);
  }
  sigaltstack(&previous, nullptr);
  return value_in_handler;
}

}  // namespace

uint64_t FiberRound(uint64_t seed) {
  const tw::Vm vm = tw::CreateVm();
  for (int i = 0; i < 8; ++i) {
    const GuardedStack fiber(StackBytesFor(1));
    const tw::Stack stack = tw::CreateStack(
        vm.get(),
        {.native_stack = fiber.low(), .native_stack_size = fiber.bytes()});
    if (i % 2 == 0) tw_stack_enter(stack.get());
    CallWithoutCfi(&seed, ChurnInPlace, fiber.top());
  }
  return seed;
}

std::vector<Scene> StackScenes() {
  return {{"tiny_stacks", TinyThreadRound},
          {"fibers", FiberRound},
          {"alternate_stack", AlternateStackRound, HandleFaults}};
}

}  // namespace tickwell::torture
