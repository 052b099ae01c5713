// The recording that `tickwell record` asked this process to make.

#pragma once

namespace tickwell::preload {

// Zero unless this process is being recorded.
int TickSignal();

bool ReportsCrashes();

// Passes a line to the user, through `tickwell record`.
void Warn(const char* message);

}  // namespace tickwell::preload
