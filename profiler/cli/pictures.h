// What `convert`, `diff` and `view` share to write a profile as something to
// look at: an HTML page or an SVG flame graph.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profiler/cli/command.h"
#include "profiler/formats/format_names.h"
#include "profiler/formats/load.h"
#include "profiler/viewer/profile_page.h"

namespace tickwell::cli {

Option NoSourceOption(bool* omits_source);

Result<std::string> Draw(Picture picture, Profile profile,
                         const PageOptions& options);

// Reads `options.inputs`: profiles, or for a page one file of table statistics
// or hash results.
Status WritePicture(Picture picture, const LoadOptions& load,
                    const PageOptions& options, const std::string& output);

}  // namespace tickwell::cli
