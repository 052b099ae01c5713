// What the commands that read profiles share: opening files, and the options
// that choose a view of them.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/analysis/view.h"
#include "profiler/cli/command.h"
#include "profiler/formats/load.h"

namespace tickwell::cli {

// Appends --sample-type, the filters and the transforms to `options`.
void AddViewOptions(LoadOptions* load, ViewOptions* view,
                    std::vector<Option>& options);

// "--top N", where 0 stands for all.
Option TopOption(std::string help, std::optional<size_t>* top);

Option FullNamesOption(bool* has_full_names);

// Reads "5" or "5%".
Setter StorePercent(std::optional<double>* target, double most);

// Loads a file of any format, and names the native frames that still need it.
Result<Profile> OpenProfile(const std::string& path,
                            const LoadOptions& options);

// Merges the files, holding only one of them beside the result.
Result<Profile> OpenProfiles(std::span<const std::string> paths,
                             const LoadOptions& options);

// For an output that has no timeline. --range still gets the times it needs.
LoadOptions ForTotalsOnly(LoadOptions options);
Option KeepTimelineOption(LoadOptions* load);

// For a command whose output has no place for the recording's warnings.
void PrintWarnings(const Profile& profile);

// Errors quote names from files, so this spells out their control characters.
Result<int> WithPrintableError(Result<int> outcome);

}  // namespace tickwell::cli
