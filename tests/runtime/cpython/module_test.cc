// import tickwell

#include <map>

#include "tests/runtime/cpython/python.h"

namespace tickwell::testing {
namespace {

TEST_F(PythonModuleTest, AProfileHoldsItsBlockAndIsSavedDespiteAnException) {
  const Findings found = Found(Script(R"(
import burning, pathlib, tickwell
def outside(): burning.burn(0.05)
def inside(): burning.burn(0.3)
outside()
try:
    with tickwell.Profile(pathlib.Path("profile.tw"), hz=500) as profile:
        inside()
        raise KeyError
except KeyError:
    outside()
profile.save("stacks", format="folded")
assert ";inside" in pathlib.Path("stacks").read_text()
)"));
  EXPECT_GT(found.Under({"<module>", "inside", "burn"}), 0.8) << found.Dump();
  EXPECT_EQ(found.Total("outside"), 0);
}

TEST_F(PythonModuleTest, AForkedChildLeavesItsParentsProfileAlone) {
  const Outcome run = Script(R"(
import os, tickwell, warnings
warnings.simplefilter("always")
with tickwell.Profile("profile.tw"):
    child = os.fork()
    if child:
        assert os.waitpid(child, 0)[1] == 0
        assert not os.path.exists("profile.tw")
)");
  Found(run);
}

TEST_F(PythonModuleTest, ImportingUnderRecordShowsEachFrameOnce) {
  const Findings found = Found(Script(R"(
import burning, tickwell
with tickwell.Profile("inner.tw"): burning.burn(0.2)
)",
                                      Recorder()));
  EXPECT_GT(found.Total("burn"), 0.3);
  EXPECT_EQ(found.Under({"burn", "burn"}), 0);
  EXPECT_GT(Findings::OfFile(scratch_.Path("inner.tw")).Total("burn"), 0.8);
}

TEST_F(PythonModuleTest, LabelsFollowTasksAndNest) {
  const Findings found = Found(Script(R"(
import asyncio, by_hand, contextvars
from tickwell import Label
def take(weight): by_hand.take(None, weight)
async def serve(request, weight):
    with Label("request", request):
        await asyncio.sleep(0)
        take(weight)
        with Label("request", "inner"):
            await asyncio.sleep(0)
            take(1000)
        take(weight)
    take(10000)
async def main(): await asyncio.gather(serve("a", 1), serve("é", 10))
contextvars.ContextVar("gives the thread a context").set(1)
with by_hand.profile():
    with Label("tenant", "t"): asyncio.run(main())
    take(100)
)"));
  const Profile& profile = found.profile();
  const Samples& samples = profile.threads.at(0).samples;
  std::map<std::string, double> weights;
  for (size_t i = 0; i < samples.size(); ++i) {
    std::map<std::string_view, std::string> values;
    for (const Label& label : profile.label_sets[samples.labels[i]]) {
      values[profile.strings[label.key]] = profile.strings[label.value];
    }
    weights[values["tenant"] + "/" + values["request"]] +=
        samples.weights[0][i];
  }
  const std::map<std::string, double> expected = {
      {"t/a", 2}, {"t/é", 20}, {"t/inner", 2000}, {"t/", 20000}, {"/", 100}};
  EXPECT_EQ(weights, expected);
}

TEST_F(PythonModuleTest, MarksInstantsAndSpans) {
  const Findings found = Found(Script(R"(
import tickwell, time
tickwell.mark("too early")
with tickwell.Profile("profile.tw"):
    tickwell.mark("ready")
    with tickwell.Span("load", detail="users.csv"): time.sleep(0.02)
)"));
  const Profile& profile = found.profile();
  const std::vector<Marker>& markers = profile.threads.at(0).markers;
  ASSERT_EQ(markers.size(), 2);
  EXPECT_EQ(profile.strings[markers[0].name], "ready");
  EXPECT_EQ(markers[0].end_ns, std::nullopt);
  EXPECT_EQ(profile.strings[markers[1].detail], "users.csv");
  EXPECT_GE(markers[1].end_ns.value_or(0) - markers[1].start_ns, 20'000'000);
}

TEST_F(PythonModuleTest, MistakesRaiseExceptionsThatNameTheCause) {
  const Outcome run = Script(R"(
import unittest
from tickwell import *
raises = unittest.TestCase().assertRaisesRegex
raises(ValueError, "unknown mode 'fast'", Profile, mode="fast")
raises(ValueError, "hz must be positive", Profile, hz=0)
raises(TypeError, "rate", Profile, rate=1)
raises(TypeError, "PathLike", Profile, 3)
raises(RuntimeError, "not been started", Profile().save, "a.tw")
with raises(OSError, "absent/a.tw"):
    with Profile("absent/a.tw") as profile: pass
raises(ValueError, "unknown format", profile.save, "a", "png")
raises(RuntimeError, "only once", profile.__enter__)
profile.save("a.tw")
raises(TypeError, "must be str", Label, "key", 1)
raises(ValueError, "empty", Label("", "value").__enter__)
raises(ValueError, "4,096", mark, "x" * 5000)
for block in Label("key", "value"), Span("name"):
    with block: raises(RuntimeError, "entered already", block.__enter__)
)");
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

}  // namespace
}  // namespace tickwell::testing
