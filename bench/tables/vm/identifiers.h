#pragma once

#include <string>

#include "bench/tables/vm/works.h"

namespace tickwell::bench::vm {

// Reads the files under `folder` into `text`, and returns their identifiers as
// a lexer would meet them. Returns none if the folder cannot be read.
Identifiers ReadIdentifiers(const std::string& folder, std::string& text);

}  // namespace tickwell::bench::vm
