// Writes the profiles that the viewer's tests and benchmark open.
// Usage: make_profile KIND SEED OUT.tw
// KIND is random, app, service, heap, blocks, hostile, empty, large, wide or
// deep.

#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "profiler/formats/save.h"
#include "profiler/model/profile.h"
#include "profiler/model/waits.h"

namespace tickwell {
namespace {

constexpr int64_t kPeriodNs = 1'000'000;

class Maker {
 public:
  explicit Maker(uint64_t seed) : random_(seed) {
    profile_.weight_types = {{"cpu", "nanoseconds"}};
    profile_.recording = {.engine = "timer", .mode = "cpu"};
    profile_.recording.period_ns = kPeriodNs;
    profile_.recording.requested_period_ns = kPeriodNs;
  }

  const Profile& profile() const { return profile_; }

  // Few functions of every kind, so that paths repeat and recur.
  void Random() {
    profile_.weight_types = {{"wall", "nanoseconds"}};
    profile_.recording.mode = "wall";
    const FunctionId builtin = profile_.functions.Intern(
        {.name = profile_.strings.Intern("H"),
         .kind = FunctionKind::kBuiltin,
         .resource = profile_.functions[Native("E", "libvm.so")].resource});
    const std::array functions = {
        Script("A", "app.lua", 1), Script("B", "app.lua", 11),
        Script("C", "lib.lua", 1), Script("A", "lib.lua", 11),
        Native("E", "libvm.so"),   Native("F", "libvm.so"),
        Native("G", "libc.so"),    builtin,
        Native("0x10", "")};
    for (const char* name : {"main", "worker", "worker"}) {
      AddThread(name);
      for (int sample = 0; sample < 60; ++sample) {
        StackId stack = StackId::kEmpty;
        FunctionId function = functions[Below(3)];
        for (size_t depth = Below(8); depth > 0; --depth) {
          const Frame frame = {
              .function = function,
              .line = static_cast<uint32_t>(Below(4)),
              .category = static_cast<Category>(1 + Below(8) / 7),
              .is_runtime_internal = function == functions[5] && Below(2) == 0};
          stack = profile_.stacks.Intern(stack, profile_.frames.Intern(frame));
          if (Below(3) != 0) function = functions[Below(functions.size())];
          if (Below(40) == 0) stack = StackId::kEmpty;
        }
        if (Below(4) == 0) stack = Wait(stack, kWaitKinds[Below(4)].category);
        context_ = {.vm_state = Text(std::array{"", "GC", "JS"}[Below(3)]),
                    .labels = Below(4) == 0
                                  ? LabelSetId::kNone
                                  : Labels(Below(2) == 0 ? "acme" : "a=b c")};
        AddSample(stack, 1 + Below(WaitKindOf(profile_, stack) ? 9 : 3));
      }
    }
  }

  // Threads, markers, losses and every category. The seed changes the shares.
  void App(uint64_t seed) {
    const StackId start = Call(StackId::kEmpty, Native("main", "server"));
    const StackId serve = Call(start, Script("serve", "server.lua", 8));
    const StackId parse = Call(serve, Script("parse", "json.lua", 20));
    const StackId render = Call(serve, Script("render", "page.lua", 3));
    const std::array stacks = {
        Call(parse, Script("scan", "json.lua", 4), Category::kJit),
        Call(parse, Native("memchr", "libc.so.6")),
        Call(render, Script("escape", "page.lua", 31)),
        Call(render, Native("sweep", "libvm.so"), Category::kGc),
        Call(serve, Native("epoll_wait", "libc.so.6"), Category::kIdle),
        render};
    for (const char* name : {"main", "worker", "worker", "io", "log", "cron"}) {
      Thread& thread = AddThread(name);
      for (size_t sample = 0; sample < 2000; ++sample) {
        const size_t phase = sample / (150 + 10 * thread.tid % 70);
        const size_t choice = Below(3) == 0 ? Below(6 + seed) : phase % 6;
        AddSample(stacks[choice % stacks.size()]);
      }
    }
    profile_.threads[0].markers = {
        {profile_.strings.Intern("request"), profile_.strings.Intern("GET /"),
         200 * kPeriodNs, 450 * kPeriodNs},
        {profile_.strings.Intern("reload"), {}, 1500 * kPeriodNs}};
    profile_.recording.counters = {
        {"ring_full", "ticks dropped because a ring was full", 17}};
  }

  // A recording of several modes, with labels, waits and an idle pool. Each of
  // two workers serves ten requests of 100 ms, for two tenants in turn.
  void Service() {
    profile_.weight_types = {{"wall", "nanoseconds"},
                             {"lock", "nanoseconds"},
                             {"alloc_space", "bytes"},
                             {"inuse_space", "bytes"}};
    profile_.recording.mode = "wall,alloc,lock";
    const StackId start =
        Call(StackId::kEmpty, Native("start_thread", "libc.so.6"));
    const StackId handle = Call(start, Script("handle", "service.py", 1));
    const StackId query = Call(handle, Script("query", "service.py", 20));
    for (int worker = 0; worker < 2; ++worker) {
      AddThread("worker");
      for (int request = worker; request < worker + 10; ++request) {
        const bool is_acme = request % 2 == 0;
        const std::string tenant = is_acme ? "acme" : "globex";
        profile_.threads.back().markers.push_back(
            {Text("request"), Text("GET /" + tenant), now_ns_,
             now_ns_ + 90 * kPeriodNs});
        context_ = {.vm_state = Text("Python"), .labels = Labels(tenant)};
        Run(Call(handle, Script("parse  twice", "service.py", 10)), 20);
        AddSample(Wait(query, Category::kLock), is_acme ? 30 : 10);
        AddSample(Wait(query, Category::kIo), 10);
        AddSample(Wait(query, Category::kRunnable), 5);
        Run(Call(handle, Script("render_" + tenant, tenant + ".py", 1)),
            is_acme ? 20 : 40);
        context_.vm_state = Text("GC");
        Run(Call(handle, Native("collect", "libvm.so"), Category::kGc), 5);
        context_ = {};
        AddSample(Wait(start, Category::kSleep), 10);
      }
    }
    for (int idle = 0; idle < 8; ++idle) {
      AddThread("pool");
      AddSample(Wait(Call(start, Native("take_job", "service")),
                     Category::kCondition),
                1000);
    }
    // The first worker's other kinds of samples.
    profile_.threads.push_back({.name = "worker", .tid = 100});
    profile_.threads.back().samples.Append(
        {.stack = Wait(query, Category::kLock), .time_ns = 20 * kPeriodNs},
        std::array{0.0, 30e6, 0.0, 0.0});
    profile_.threads.push_back({.name = "worker", .tid = 100});
    profile_.threads.back().samples.Append(
        {.stack = query}, std::array{0.0, 0.0, 3145728.0, 0.0});
    profile_.recording.warnings = {
        "1% of the samples are in libfirst.so; this is the smallest",
        "3% of the samples are in libsecond.so; this is small",
        "5% of the samples are in libthird.so; this is larger",
        "40% of the samples are in liblast.so; this is the largest"};
  }

  // Nothing is still in use. The seed is the number of allocating functions.
  void Heap(uint64_t seed) {
    profile_.weight_types = {{"alloc_space", "bytes"},
                             {"inuse_space", "bytes"}};
    profile_.recording = {.mode = "alloc"};
    Thread& thread = AddThread("main");
    for (uint64_t i = 0; i < seed; ++i) {
      const StackId stack =
          Call(StackId::kEmpty, Native(fmt::format("grow_{}", i), "app"));
      thread.samples.Append({.stack = stack, .ticks = 100},
                            std::array{1048576.0, 0.0});
    }
  }

  // Samples of blocks from far below the sampling interval to far above it.
  void Blocks() {
    constexpr double kInterval = 512 << 10;
    profile_.weight_types = {{"alloc_objects", "count"},
                             {"alloc_space", "bytes"},
                             {"inuse_objects", "count"},
                             {"inuse_space", "bytes"}};
    profile_.default_weight = 1;
    profile_.recording = {.mode = "alloc"};
    Thread& thread = AddThread("main");
    for (int site = 0; site < 40; ++site) {
      const double size = 64 << site % 20;
      const double objects = -1 / std::expm1(-size / kInterval);
      const auto ticks = static_cast<uint32_t>(10 + Below(40));
      const auto live = static_cast<double>(Below(ticks));
      thread.samples.Append(
          {.stack = Call(StackId::kEmpty,
                         Native(fmt::format("site_{}", site), "app")),
           .ticks = ticks},
          std::array{ticks * objects, ticks * objects * size, live * objects,
                     live * objects * size});
    }
  }

  // Markup, quotes and bad bytes wherever a user's text can go.
  void Hostile() {
    const std::string text =
        "</script><img src=x onerror=\"window.hacked=1\"><!-- '&amp; $(x) ]]>";
    const StackId top = Call(StackId::kEmpty, Script(text, "<b>.lua", 1));
    const StringId id = profile_.strings.Intern(text);
    AddThread(text).markers = {{id, id, 0, kPeriodNs}};
    AddSample(top, 3);
    AddSample(Call(top, Native("bad\xff\x01\xef\xbf\xbf\n", text)));
    profile_.recording.title = text;
    profile_.recording.warnings = {text};
  }

  // A million samples over exactly 200,000 call nodes.
  void Large() {
    constexpr size_t kNodes = 200'000;
    std::vector<FunctionId> functions;
    functions.reserve(5000);
    for (int i = 0; i < 5000; ++i) {
      functions.push_back(Script(fmt::format("function_{}", i),
                                 fmt::format("module_{}.lua", i % 100), i + 1));
    }
    AddThread("main");
    // Direct recursion at the top makes every transform apply there.
    const FunctionId top = Script("main", "app.lua", 1);
    Call(Call(StackId::kEmpty, top), top);
    while (profile_.stacks.size() <= kNodes) {
      StackId stack{
          static_cast<uint32_t>(2 + Below(profile_.stacks.size() - 2))};
      for (size_t run = 1 + Below(6);
           run > 0 && profile_.stacks.size() <= kNodes; --run) {
        stack = Call(stack, functions[Below(functions.size())]);
      }
    }
    for (size_t sample = 0; sample < 5 * kNodes; ++sample) {
      const size_t row = sample < kNodes ? sample : Below(1 + Below(kNodes));
      AddSample(StackId{static_cast<uint32_t>(1 + row)});
    }
  }

  // One parent with 500,000 children, as when a JIT's code has no names.
  void Wide() {
    AddThread("main");
    const StackId parent = Call(StackId::kEmpty, Native("main", "app"));
    for (int child = 0; child < 500'000; ++child) {
      const std::string name =
          fmt::format("{:#x}", 0x7f0000000000 + 16 * child);
      AddSample(Call(parent, Native(name, ""), Category::kJit), 1 + Below(3));
    }
  }

  void Deep() {
    AddThread("main");
    const std::array functions = {Script("ping", "app.lua", 1),
                                  Script("pong", "app.lua", 5)};
    StackId stack = StackId::kEmpty;
    for (int depth = 0; depth < 100'000; ++depth) {
      stack = Call(stack, functions[depth % 2]);
    }
    AddSample(stack);
  }

 private:
  size_t Below(size_t limit) { return random_() % limit; }

  FunctionId Script(std::string_view name, std::string_view file, int line) {
    return profile_.InternScriptFunction(name, file, line);
  }

  FunctionId Native(std::string_view name, std::string_view library) {
    return profile_.InternNativeFunction(name, library);
  }

  StackId Call(StackId caller, FunctionId function,
               std::optional<Category> category = {}) {
    const Function& row = profile_.functions[function];
    const bool is_script = row.kind == FunctionKind::kScript;
    const Frame frame = {
        .function = function,
        .line = is_script ? row.line + 1 : 0,
        .category = category.value_or(is_script ? Category::kInterpreter
                                                : Category::kNative)};
    return profile_.stacks.Intern(caller, profile_.frames.Intern(frame));
  }

  StackId Wait(StackId caller, Category category) {
    const Function function = {.name = Text(WaitKindOf(category)->frame),
                               .kind = FunctionKind::kBuiltin};
    return Call(caller, profile_.functions.Intern(function), category);
  }

  StringId Text(std::string_view text) { return profile_.strings.Intern(text); }

  LabelSetId Labels(std::string_view tenant) {
    return profile_.InternLabels({{Text("tenant"), Text(tenant)}});
  }

  void Run(StackId stack, int ticks) {
    for (int tick = 0; tick < ticks; ++tick) AddSample(stack);
  }

  Thread& AddThread(const std::string& name) {
    now_ns_ = 0;
    profile_.threads.push_back(
        {.name = name, .tid = 100 + profile_.threads.size()});
    return profile_.threads.back();
  }

  void AddSample(StackId stack, uint32_t ticks = 1) {
    Sample sample = context_;
    sample.stack = stack;
    sample.ticks = ticks;
    // A wait begins at its time. Real ticks never come exactly on time.
    sample.time_ns = WaitKindOf(profile_, stack)
                         ? now_ns_
                         : now_ns_ + ticks * kPeriodNs + Below(20'000);
    now_ns_ += ticks * kPeriodNs;
    std::vector<double> weights(profile_.weight_types.size());
    weights[0] = ticks * kPeriodNs;
    profile_.threads.back().samples.Append(sample, weights);
    profile_.recording.duration_ns =
        std::max(profile_.recording.duration_ns, now_ns_);
  }

  std::mt19937_64 random_;
  Profile profile_;
  int64_t now_ns_ = 0;
  Sample context_;  // The next sample's VM state and labels.
};

}  // namespace
}  // namespace tickwell

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string_view kind = argv[1];
  const uint64_t seed = std::stoull(argv[2]);
  tickwell::Maker maker(seed);
  if (kind == "random") {
    maker.Random();
  } else if (kind == "app") {
    maker.App(seed);
  } else if (kind == "service") {
    maker.Service();
  } else if (kind == "heap") {
    maker.Heap(seed);
  } else if (kind == "blocks") {
    maker.Blocks();
  } else if (kind == "hostile") {
    maker.Hostile();
  } else if (kind == "large") {
    maker.Large();
  } else if (kind == "wide") {
    maker.Wide();
  } else if (kind == "deep") {
    maker.Deep();
  } else if (kind != "empty") {
    return 2;
  }
  const tickwell::Status saved =
      tickwell::SaveProfile(maker.profile(), tickwell::Format::kTw, argv[3]);
  if (!saved) std::fprintf(stderr, "%s\n", saved.error().message.c_str());
  return saved ? 0 : 1;
}
