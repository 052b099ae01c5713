// What `record` and `top` share: the choice of what to sample, and how.
#pragma once

#include "profiler/cli/command.h"
#include "profiler/launch/record.h"

namespace tickwell::cli {

Option PidOption(RecordOptions* options);
Option EngineOption(RecordOptions* options);
// Takes one of `choices` or, if `may_be_several`, any of them with commas.
Setter StoreModes(Modes* modes, std::vector<std::string> choices,
                  bool may_be_several);

// Fails unless there is one subject, and the options are possible for it.
Status CheckSubject(const RecordOptions& options, std::string_view subcommand);

}  // namespace tickwell::cli
