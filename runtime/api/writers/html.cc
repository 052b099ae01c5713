#include "profiler/viewer/profile_page.h"
#include "runtime/api/format.h"

const tw_format* tw_format_html(void) {
  using namespace tickwell;
  static constexpr tw_format kFormat = {
      .encode = [](Profile& profile) -> Result<std::string> {
        return ProfilePage(std::move(profile), {});
      },
      .takes_interpreter_frames = true};
  return &kFormat;
}
