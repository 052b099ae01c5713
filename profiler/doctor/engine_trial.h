#pragma once

#include <cstdint>
#include <string>

#include "profiler/base/result.h"

namespace tickwell::doctor {

inline constexpr uint32_t kTrialHz = 1000;

// Loads libtickwell.so from `library`, samples a busy loop on a TW_ENGINE_*,
// and returns the samples that it got per second of CPU time.
Result<double> TryEngine(const std::string& library, uint32_t engine);

}  // namespace tickwell::doctor
