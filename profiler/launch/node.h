// Makes Node write a jitdump, which names its JavaScript frames, into a folder
// of ours. The flags go through NODE_OPTIONS, so they reach the Node processes
// that it starts too. runtime/node steers their files.

#pragma once

#include <string>
#include <vector>

namespace tickwell {

inline constexpr char kNodeLibraryName[] = "libtickwell_node.so";

// Whether `program` is Node, or a script that Node runs, such as npm; and the
// user has not already chosen among Node's --perf-* flags.
bool NeedsNodeFlags(const std::string& program,
                    const std::vector<std::string>& command);

// Changes this process's environment. kNodeLibraryName must also be preloaded.
void SetNodeEnvironment(const std::string& dump_folder);

}  // namespace tickwell
