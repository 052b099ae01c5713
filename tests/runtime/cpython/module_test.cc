// import tickwell

#include "tests/runtime/cpython/python.h"

namespace tickwell::testing {
namespace {

TEST_F(PythonTest, AProfileHoldsItsBlockAndIsSavedDespiteAnException) {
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

TEST_F(PythonTest, AForkedChildLeavesItsParentsProfileAlone) {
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

TEST_F(PythonTest, ImportingUnderRecordShowsEachFrameOnce) {
  const Findings found = Found(Script(R"(
import burning, tickwell
with tickwell.Profile("inner.tw"): burning.burn(0.2)
)",
                                      Recorder()));
  EXPECT_GT(found.Total("burn"), 0.3);
  EXPECT_EQ(found.Under({"burn", "burn"}), 0);
  EXPECT_GT(Findings::OfFile(scratch_.Path("inner.tw")).Total("burn"), 0.8);
}

TEST_F(PythonTest, MistakesRaiseExceptionsThatNameTheCause) {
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
)");
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

}  // namespace
}  // namespace tickwell::testing
