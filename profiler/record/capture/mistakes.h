// An embedder's mistake is counted, and told to the handler if there is one.

#pragma once

namespace tickwell {

void SetMistakeHandler(void (*handler)(void*, const char*), void* user);
void ReportMistake(const char* message);

}  // namespace tickwell
