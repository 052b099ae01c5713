#include "profiler/symbolize/native_frames.h"

#include <utility>

#include "profiler/symbolize/frame_naming.h"
#include "profiler/symbolize/symbolizer.h"

namespace tickwell {

Profile NameNativeFrames(Profile profile) {
  return NameNativeFramesFrom(std::move(profile),
                              [](auto&, auto&) { return -1; });
}

Profile NameNativeFramesFrom(Profile profile, const FindBinary& find_binary) {
  const auto open = [&](const std::string& path, const std::string& build_id)
      -> Result<std::unique_ptr<AddressNamer>> {
    const Result<int> fd = find_binary(path, build_id);
    TW_RETURN_IF_ERROR(fd);
    Result<Symbolizer> symbolizer =
        Symbolizer::Open(path, {.build_id = build_id, .open_fd = *fd});
    TW_RETURN_IF_ERROR(symbolizer);
    return std::make_unique<Symbolizer>(std::move(*symbolizer));
  };
  return NameFramesWith(std::move(profile), open, Naming::kFinal);
}

}  // namespace tickwell
