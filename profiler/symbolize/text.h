// Small pieces of text handling that the readers in this folder share.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tickwell {

// Names come from untrusted files and go to terminals, one to a line. This
// turns each control character into "?".
std::string WithoutControls(std::string text);

// Without blanks and line endings at its ends, or a leading byte-order mark.
std::string_view StripLine(std::string_view line);

// All of `text`, with or without "0x".
std::optional<uint64_t> ParseHex(std::string_view text);

// The start of `text`, quoted and escaped for a message.
std::string Excerpt(std::string_view text);

}  // namespace tickwell
