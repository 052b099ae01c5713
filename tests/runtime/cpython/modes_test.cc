// Python's waits, tasks, GIL and objects.

#include "tests/runtime/cpython/python.h"

namespace tickwell::testing {
namespace {

class PythonModesTest : public PythonTest {
 protected:
  static Arguments WithTasks() {
    Arguments recorder = Recorder("--mode=wall");
    recorder.insert(recorder.end() - 1, "--tasks");
    return recorder;
  }

  Findings Of(const Outcome& run, std::string_view type) const {
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return Findings::OfFile(scratch_.Path("profile.tw"), type);
  }

  bool HasGil() const {
    return Python({"-c", "import sys; sys.exit('t' in sys.abiflags)"})
               .exit_code == 0;
  }

  static double MsUnder(const Findings& found, const Arguments& functions) {
    return found.Under(functions) * found.weight() / 1e6;
  }
};

TEST_F(PythonModesTest, AHandlersAwaitHasItsShareUnderTheHandler) {
  const Outcome run = Python({Program("programs/web_handler.py")}, WithTasks());
  if (getenv("PYTHON") != nullptr && Has(run.err, "No module named"))
    GTEST_SKIP() << "it needs aiohttp";
  const Findings tasks = Of(run, "tasks");
  SCOPED_TRACE(tasks.Dump());
  const double awaiting = std::stod(run.out);
  EXPECT_NEAR(tasks.Under({"handle", "query_database", "[await]"}) /
                  tasks.Total("handle"),
              awaiting, 0.03);
  EXPECT_NEAR(tasks.Under({"handle", "render"}) / tasks.Total("handle"),
              1 - awaiting, 0.03);
  EXPECT_EQ(tasks.Under({"BaseEventLoop.run_forever", "render"}), 0);

  const Findings wall = Of(run, "wall");
  EXPECT_EQ(wall.Total("[await]"), 0);
  EXPECT_LT(wall.weight(), 1.05 * wall.profile().recording.duration_ns);
}

TEST_F(PythonModesTest, TasksAreUnderWhateverAwaitsThem) {
  const Findings found = Of(Script(R"(
import asyncio, gc, time
async def child(): await asyncio.sleep(0.1)
async def busy():
    await asyncio.sleep(0)
    end = time.perf_counter() + 0.1
    while time.perf_counter() < end: pass
async def rows():
    await child()
    yield
async def directly(): await asyncio.create_task(child())
async def gathered(): await asyncio.gather(child(), child())
async def waited(): await asyncio.wait([asyncio.create_task(child())])
async def timed(): await asyncio.wait_for(child(), 5)
async def grouped():
    async with asyncio.TaskGroup() as group: group.create_task(child())
async def streamed():
    async for _ in rows(): pass
async def computed(): await asyncio.create_task(busy())
async def cancelled(): await asyncio.sleep(60)
async def dropped(): await asyncio.Future()
async def main():
    task = asyncio.create_task(cancelled())
    asyncio.create_task(dropped())
    await asyncio.sleep(0.1)
    task.cancel()
    gc.collect()
    for step in directly, gathered, waited, timed, grouped, streamed, computed:
        await step()
asyncio.run(main())
)",
                                   WithTasks()),
                            "tasks");
  SCOPED_TRACE(found.Dump());
  for (const char* awaiter :
       {"directly", "waited", "timed", "grouped", "streamed"}) {
    EXPECT_NEAR(MsUnder(found, {"main", awaiter, "child", "[await]"}), 125, 30)
        << awaiter;
    EXPECT_GT(found.Under({awaiter, "child"}) / found.Total(awaiter), 0.85)
        << awaiter;
  }
  EXPECT_NEAR(MsUnder(found, {"main", "gathered", "child"}), 250, 60);
  EXPECT_NEAR(MsUnder(found, {"main", "computed", "busy"}), 100, 30);
  EXPECT_LT(found.Under({"busy", "[await]"}), 0.05);
  EXPECT_NEAR(MsUnder(found, {"cancelled"}), 150, 55);
  EXPECT_NEAR(MsUnder(found, {"dropped"}), 150, 55);
}

TEST_F(PythonModesTest, ChildTasksInheritTheLabelsThatTheyWereCreatedUnder) {
  if (!HasGil()) GTEST_SKIP() << "the module needs the GIL";
  const Findings found = Of(Script(R"(
import asyncio, tickwell
async def inherits(): await asyncio.sleep(0.05)
async def grandchild(): await asyncio.sleep(0.05)
async def overrides():
    with tickwell.Label("tenant", "bob"): await asyncio.create_task(grandchild())
    await inherits()
async def later(): await asyncio.sleep(0.05)
async def main():
    with tickwell.Label("tenant", "ann"):
        tasks = [asyncio.create_task(inherits()), asyncio.create_task(overrides())]
    await asyncio.gather(*tasks)
    await asyncio.create_task(later())
with tickwell.Profile("profile.tw", mode="wall", tasks=True): asyncio.run(main())
)"),
                            "tasks");
  for (const auto& [function, labels] : {std::pair("inherits", "tenant=ann"),
                                         {"grandchild", "tenant=bob"},
                                         {"later", ""}}) {
    EXPECT_GT(MsUnder(found, {function}), 45) << found.Dump();
    for (const Findings::Row& row : found.rows()) {
      if (std::ranges::count(row.names, function) == 0) continue;
      EXPECT_EQ(row.labels, labels) << function;
    }
  }
}

TEST_F(PythonModesTest, EachOfPythonsWaitsHasItsCause) {
  const Findings found = Of(Script(R"(
import concurrent.futures, queue, threading, time
lock, jobs = threading.Lock(), queue.Queue()
def locked():
    with lock: pass
def idle(): jobs.get()
def joining(thread): thread.join()
def napping(): time.sleep(0.2)
pool = concurrent.futures.ThreadPoolExecutor()
pool.submit(int)
with lock:
    for target in locked, idle: threading.Thread(target=target).start()
    (thread := threading.Thread(target=napping)).start()
    joining(thread)
jobs.put(1)
)",
                                   Recorder("--mode=wall")),
                            "wall");
  SCOPED_TRACE(found.Dump());
  for (const Arguments& wait :
       std::vector<Arguments>{{"locked", "[lock]"},
                              {"idle", "[condition]"},
                              {"_worker", "[condition]"},
                              {"joining", "[child or thread]"},
                              {"napping", "[sleep]"}}) {
    EXPECT_GT(MsUnder(found, wait), 150) << wait[0];
  }
}

TEST_F(PythonModesTest, TheGilIsALockWithAWaiterAndAHolder) {
  if (!HasGil()) GTEST_SKIP() << "there is no GIL";
  const Outcome run = Script(R"(
import threading, time
done = False
def hog():
    while not done: pass
def starved():
    for _ in range(60): time.sleep(0.001)
threading.Thread(target=hog).start()
starved()
done = True
)",
                             Recorder("--mode=wall,lock"));
  const double in_wall = MsUnder(Of(run, "wall"), {"starved", "[GIL]"});
  const double waited = MsUnder(Of(run, "lock"), {"starved", "[GIL]"});
  EXPECT_GT(waited, 250);  // It waits 5 ms before it asks for each turn.
  EXPECT_NEAR(in_wall / waited, 1, 0.3) << Of(run, "wall").Dump();
  EXPECT_NEAR(MsUnder(Of(run, "lock_holder"), {"hog"}) / waited, 1, 0.1)
      << Of(run, "lock_holder").Dump();
}

TEST_F(PythonModesTest, ALeakHasItsTrueBytesOnceWithAnyMalloc) {
  const std::string script = scratch_.Write("app.py", R"(
import sys
small, large = [None] * 400_000, [None] * 10_000
def remember(i): small[i] = b"x" * (200 + i % 2)
def keep_large(i): large[i] = b"x" * (4000 + i % 2)
def waste(i): return {"key": str(i) * 9, "rows": [i] * 20}
for i in range(len(small)): remember(i); waste(i)
for i in range(len(large)): keep_large(i)
print(sum(map(sys.getsizeof, small)), sum(map(sys.getsizeof, large)))
)");
  for (const char* setting :
       {"LD_PRELOAD=", "LD_PRELOAD=libjemalloc.so.2", "PYTHONMALLOC=malloc"}) {
    if (Has(setting, "PYTHONMALLOC") && !HasGil()) continue;
    Arguments recorder = Recorder("--mode=alloc");
    recorder.insert(recorder.begin(), {"env", setting});
    const Outcome run = Python({script}, recorder);
    const Findings live = Of(run, "inuse_space");
    SCOPED_TRACE(setting + ("\n" + live.Dump()));
    const double small = std::stod(run.out);
    const double large = std::stod(run.out.substr(run.out.find(' ')));
    EXPECT_NEAR(live.Self("remember") * live.weight() / small, 1, 0.05);
    EXPECT_NEAR(live.Self("keep_large") * live.weight() / large, 1, 0.05);
    EXPECT_LT(live.weight(), small + large + 16e6);
    EXPECT_LT(live.Total("waste"), 0.01);
    EXPECT_GT(Of(run, "alloc_space").Total("waste"), 0.2);
  }
}

}  // namespace
}  // namespace tickwell::testing
