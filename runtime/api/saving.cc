#include "runtime/api/saving.h"

#include "profiler/analysis/filters.h"
#include "profiler/base/files.h"
#include "profiler/base/quiet_writes.h"
#include "profiler/causes/causes.h"
#include "profiler/formats/firefox_writer.h"
#include "profiler/formats/folded_writer.h"
#include "profiler/formats/format_names.h"
#include "profiler/formats/gzip.h"
#include "profiler/formats/pprof_writer.h"
#include "profiler/model/naming.h"
#include "profiler/model/tw_writer.h"
#include "runtime/api/own_symbols.h"

// Null in a static link that has not asked for them.
#pragma weak tw_format_cpuprofile
#pragma weak tw_format_speedscope
#pragma weak tw_format_html
#pragma weak tw_format_svg
#pragma weak tw_format_text

namespace tickwell::api {
namespace {

struct NamedFormat {
  std::string_view name;
  const tw_format* (*get)();
};

const NamedFormat kNamedFormats[] = {
    {"tw", tw_format_tw},
    {"folded", tw_format_folded},
    {"pprof", tw_format_pprof},
    {"firefox", tw_format_firefox},
    {"cpuprofile", tw_format_cpuprofile},
    {"speedscope", tw_format_speedscope},
    {"html", tw_format_html},
    {"svg", tw_format_svg},
    {"text", tw_format_text},
};

std::string_view FormatOfFile(std::string_view path) {
  if (const auto format = FormatByExtension(path)) return NameOfFormat(*format);
  std::string lower = LowerCase(path);
  if (HasGzipExtension(path)) lower.erase(lower.rfind('.'));
  if (const auto picture = ChoosePicture("", lower)) {
    return *picture == Picture::kHtml ? "html" : "svg";
  }
  return lower.ends_with(".txt") ? "text" : "tw";
}

template <auto kEncode>
constexpr tw_format kFormatOf = {
    [](Profile& profile) -> Result<std::string> { return kEncode(profile); }};

}  // namespace

OrRefusal<const tw_format*> ChooseFormat(const char* name,
                                         std::string_view path) {
  const std::string wanted =
      LowerCase(name != nullptr ? name : FormatOfFile(path));
  for (const NamedFormat& format : kNamedFormats) {
    if (format.name != wanted) continue;
    if (format.get != nullptr) return format.get();
    return Refuse(TW_UNAVAILABLE,
                  "the format {0} is not linked in; a static link takes it in "
                  "if the program calls tw_format_{0}",
                  wanted);
  }
  return Refuse(TW_INVALID_ARGUMENT,
                "unknown format \"{}\"; use one of {}, html, svg, text", wanted,
                kFormatNames);
}

Result<std::string> Encode(Profile profile, const tw_format& format) {
  profile = NameOwnFrames(std::move(profile), &format == tw_format_tw()
                                                  ? Naming::kProvisional
                                                  : Naming::kFinal);
  NameCauses(profile);
  if (!format.takes_interpreter_frames) FoldInterpreterFrames(profile);
  return format.encode(profile);
}

Status SaveAs(Profile profile, const tw_format& format,
              const std::string& path) {
  Result<std::string> bytes = Encode(std::move(profile), format);
  if (bytes && HasGzipExtension(path) && !IsGzipped(*bytes)) {
    bytes = Gzip(*bytes);
  }
  TW_RETURN_IF_ERROR(bytes);
  const QuietWrites quiet;
  return WriteFile(path, *bytes);
}

}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

const tw_format* tw_format_tw(void) {
  static constexpr tw_format kFormat = {
      .encode = [](Profile& profile) -> Result<std::string> {
        return EncodeTw(profile);
      },
      .takes_interpreter_frames = true};
  return &kFormat;
}

const tw_format* tw_format_folded(void) { return &kFormatOf<EncodeFolded>; }
const tw_format* tw_format_pprof(void) { return &kFormatOf<EncodePprof>; }
const tw_format* tw_format_firefox(void) { return &kFormatOf<EncodeFirefox>; }
