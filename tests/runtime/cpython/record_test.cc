// Unchanged programs under `tickwell record`.

#include "tests/runtime/cpython/python.h"

namespace tickwell::testing {
namespace {

TEST_F(PythonTest, KnownSharesRoughly) { ExpectKnownShares("auto", 1.5, 0.1); }

TEST_F(PythonTest, LinesAreRightInALoopWithoutCalls) {
  const Findings found = Found(Script(R"(import time
def hot(x):
    for _ in range(50000):
        x = x ^ 1 ^ 2 ^ 3 ^ 4 ^ 5 ^ 6 ^ 7 ^ 8
        x = x ^ 1 ^ 2 ^ 3 ^ 4 ^ 5 ^ 6 ^ 7 ^ 8 ^ 1 ^ 2 ^ 3 ^ 4 ^ 5 ^ 6 ^ 7 ^ 8
while time.process_time() < 0.7: hot(0)
)",
                                      Recorder()));
  EXPECT_NEAR(found.Line("hot", 4), 0.3, 0.18);
  EXPECT_NEAR(found.Line("hot", 5), 0.6, 0.2);
}

TEST_F(PythonTest, NativeFramesInterleaveOnThreadsWithoutTheGil) {
  const Findings found = Found(Script(R"(
import ctypes, threading, time
library = ctypes.CDLL("./native.so")
class Worker(threading.Thread):
    def run(self): library.call_back(ctypes.CFUNCTYPE(None)(self.called))
    def called(self): inner()
def inner():
    while time.thread_time() < 0.3: library.spin_natively()
Worker().start()
Worker().start()
)",
                                      Recorder()));
  SCOPED_TRACE(found.Dump());
  EXPECT_GT(found.Under({"Thread._bootstrap", "Worker.run", "call_back",
                         "Worker.called", "inner", "spin_natively"}),
            0.6);
  EXPECT_GT(found.InState("no GIL"), 0.6);
  EXPECT_EQ(found.Under({"_PyEval_EvalFrameDefault", "spin_natively"}), 0);
}

TEST_F(PythonTest, ShowsGarbageCollection) {
  const Findings found = Found(Script(R"(
import burning, gc, time
kept = [[] for _ in range(20000)]
def collect():
    end = time.thread_time() + 0.3
    while time.thread_time() < end: gc.collect()
collect()
burning.burn(0.3)
)",
                                      Recorder()));
  EXPECT_NEAR(found.InState("GC"), found.Total("collect"), 0.1);
  EXPECT_GT(found.InState("GC"), 0.2);
  EXPECT_GT(found.InState("script"), 0.2);
}

TEST_F(PythonTest, FollowsMultiprocessingChildrenWithoutAWarning) {
  const Findings found = Found(Script(R"(
import burning, multiprocessing, warnings
def fork(): burning.burn(0.3)
def spawn(): burning.burn(0.3)
def forkserver(): burning.burn(0.3)
if __name__ == "__main__":
    warnings.simplefilter("always")
    for work in fork, spawn, forkserver:
        child = multiprocessing.get_context(work.__name__).Process(target=work)
        child.start()
        child.join()
)",
                                      Recorder()));
  for (const char* work : {"fork", "spawn", "forkserver"}) {
    EXPECT_NEAR(found.Under({"BaseProcess.run", work, "burn"}) * found.weight(),
                0.3e9, 0.15e9)
        << work;
  }
}

TEST_F(PythonTest, ForkStillWarnsOfTheProgramsOwnThreads) {
  const Outcome run = Script(R"(
import os, sys, threading, warnings
done = threading.Event()
threading.Thread(target=done.wait).start()
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    if os.fork() == 0: os._exit(0)
done.set()
assert len(caught) == (sys.version_info >= (3, 12))
)",
                             Recorder());
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

TEST_F(PythonTest, WallModeShowsBlockedThreads) {
  const Findings found = Found(Script(R"(
import os, queue, threading, time
items = queue.Queue()
def consume(): items.get()
def nap(): time.sleep(0.7)
def in_child(): nap()
if os.fork() == 0:
    in_child()
    os._exit(0)
for _ in range(3): threading.Thread(target=consume).start()
nap()
for _ in range(3): items.put(0)
os.wait()
)",
                                      Recorder("--mode=wall")));
  SCOPED_TRACE(found.Dump());
  const double seconds = found.weight() / 1e9;
  EXPECT_GT(found.Under({"consume", "Queue.get", "Condition.wait"}) * seconds,
            3 * 0.3);
  EXPECT_GT(found.Under({"<module>", "in_child", "nap"}) * seconds, 0.3);
  EXPECT_GT((found.Total("nap") - found.Total("in_child")) * seconds, 0.3);
}

TEST_F(PythonTest, ARealProgramsOutputIsUnchanged) {
  const std::string source =
      Python({"-c", "import _pydecimal as m; print(m.__file__, end='')"}).out;
  const Outcome plain = Python({"-m", "ast", source});
  const Outcome recorded = Python({"-m", "ast", source}, Recorder("-F4000"));
  EXPECT_GT(plain.out.size(), 100'000);
  EXPECT_TRUE(recorded.out == plain.out);
  const Findings found = Found(recorded);
  EXPECT_GT(found.Under({"main", "dump", "dump.<locals>._format"}), 0.1);
  EXPECT_EQ(found.Total("[unknown]"), 0);
}

TEST_F(PythonTest, AnUnknownBuildGetsNativeFramesAndAMessage) {
  const std::pair<Arguments, std::string> cases[] = {
      {{}, "Python 3.99.0 is not a release of"},
      {{"other objects"}, "Python 3.13.0 is a special build"}};
  for (const auto& [arguments, message] : cases) {
    Arguments command = Recorder();
    command.push_back(Program("other_python"));
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Outcome run = RunProgram(command, {.directory = scratch_.folder()});
    EXPECT_TRUE(Has(run.err, message)) << run.err;
    EXPECT_GT(Found(run).Under({"main", "Py_Initialize"}), 0.5);
  }
}

}  // namespace
}  // namespace tickwell::testing
