// Chooses a format, and turns a profile into its bytes or its file.
#pragma once

#include <string>

#include "profiler/record/refusal.h"
#include "runtime/api/format.h"

namespace tickwell::api {

// By `name` or, if that is null, by the extension of `path`.
OrRefusal<const tw_format*> ChooseFormat(const char* name,
                                         std::string_view path);

// These two read binaries, so the caller must hold no lock.
Result<std::string> Encode(Profile profile, const tw_format& format);
Status SaveAs(Profile profile, const tw_format& format,
              const std::string& path);

}  // namespace tickwell::api
