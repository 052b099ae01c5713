#include "profiler/base/files.h"
#include "profiler/cli/command.h"
#include "profiler/doctor/checks.h"
#include "profiler/report/text.h"

namespace tickwell::cli {
namespace {

Result<int> RunDoctor() {
  const doctor::Diagnosis diagnosis = doctor::Diagnose();
  std::string text;
  for (const doctor::Check& check : diagnosis.checks) {
    text += fmt::format("{:<4} {}: {}\n", check.passed ? "ok" : "NO",
                        check.subject, Printable(check.finding));
    if (!check.remedy.empty()) text += fmt::format("     {}\n", check.remedy);
  }
  TW_RETURN_IF_ERROR(WriteFile("-", text));
  return diagnosis.can_record ? 0 : 1;
}

Command DoctorCommand() {
  return {.name = "doctor",
          .summary = "Say what works on this system, and what to change",
          .run = RunDoctor};
}

const Registration kDoctorRegistration(DoctorCommand);

}  // namespace
}  // namespace tickwell::cli
