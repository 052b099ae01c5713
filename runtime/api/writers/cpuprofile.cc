#include "profiler/formats/cpuprofile_writer.h"
#include "runtime/api/format.h"

const tw_format* tw_format_cpuprofile(void) {
  using namespace tickwell;
  static constexpr tw_format kFormat = {
      .encode = [](Profile& profile) -> Result<std::string> {
        return EncodeCpuprofile(profile);
      }};
  return &kFormat;
}
