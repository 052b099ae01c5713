#include "profiler/formats/speedscope_writer.h"
#include "runtime/api/format.h"

const tw_format* tw_format_speedscope(void) {
  using namespace tickwell;
  static constexpr tw_format kFormat = {
      .encode = [](Profile& profile) -> Result<std::string> {
        return EncodeSpeedscope(profile);
      }};
  return &kFormat;
}
