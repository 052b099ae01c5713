#pragma once

#include <string>

#include "profiler/base/result.h"

namespace tickwell {

// Creates an empty .html file in $TMPDIR that only this user can read. It
// stays, because nothing tells when a browser has finished with it.
Result<std::string> NewTemporaryPage();

// Opens a file with the first command in $BROWSER that succeeds, or else with
// the desktop's browser, and waits for that command. The error says why none
// opened. $BROWSER is a list separated by colons; "%s" in a command stands for
// the file, which otherwise goes last.
Status OpenInBrowser(const std::string& path);

}  // namespace tickwell
