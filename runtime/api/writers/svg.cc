#include "profiler/viewer/flame_svg.h"
#include "profiler/viewer/profile_page.h"
#include "runtime/api/format.h"

const tw_format* tw_format_svg(void) {
  using namespace tickwell;
  static constexpr tw_format kFormat = {
      .encode = [](Profile& profile) -> Result<std::string> {
        return FlameGraphSvg(profile, ProfileTitle(profile, {}));
      }};
  return &kFormat;
}
