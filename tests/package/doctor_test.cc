#include <sys/syscall.h>

#include <thread>

#include "tests/package/unpacked.h"
#include "tests/support/seccomp.h"

namespace tickwell::testing {
namespace {

class DoctorTest : public PackageTest {
 protected:
  Outcome DoctorWithout(const std::vector<uint32_t>& system_calls) {
    Outcome outcome;
    std::thread([&] {
      for (const uint32_t number : system_calls) {
        ASSERT_TRUE(DenySystemCall(number));
      }
      outcome = RunProgram({root_ + "/bin/tickwell", "doctor"});
    }).join();
    return outcome;
  }
};

TEST_F(DoctorTest, OneEngineIsEnough) {
  const Outcome doctor = DoctorWithout({SYS_perf_event_open});
  EXPECT_EQ(doctor.exit_code, 0) << doctor.out << doctor.err;
  for (const char* part : {"ok   libraries: all are in ",
                           "NO   perf engine: ", "Operation not permitted",
                           "ok   timer engine: sampled at ", "ok   mimalloc"}) {
    EXPECT_TRUE(Has(doctor.out, part)) << part << " in " << doctor.out;
  }
  EXPECT_TRUE(Has(doctor.out, "seccomp") || Has(doctor.out, "CONFIG_PERF"));
}

TEST_F(DoctorTest, FailsWithNoEngine) {
  const Outcome doctor = DoctorWithout({SYS_perf_event_open, SYS_timer_create});
  EXPECT_EQ(doctor.exit_code, 1);
  EXPECT_TRUE(Has(doctor.out, "NO   timer engine: ")) << doctor.out;
  EXPECT_TRUE(Has(doctor.out, "Allow timer_create")) << doctor.out;
}

TEST_F(DoctorTest, NamesMissingParts) {
  const Outcome doctor = Shell(R"sh(
    mkdir bin
    cp "$ROOT/bin/tickwell" bin
    touch libmimalloc.so.2
    LD_LIBRARY_PATH=$PWD bin/tickwell doctor)sh");
  EXPECT_EQ(doctor.exit_code, 1);
  EXPECT_TRUE(Has(doctor.out, "/lib lacks libtickwell.so, ")) << doctor.out;
  EXPECT_TRUE(Has(doctor.out, "NO   mimalloc")) << doctor.out;
}

}  // namespace
}  // namespace tickwell::testing
