#pragma once

#include "profiler/model/profile.h"

namespace tickwell {

// Keeps only the rows that samples and markers lead to. Ids change.
Profile DropUnusedRows(Profile profile);

}  // namespace tickwell
