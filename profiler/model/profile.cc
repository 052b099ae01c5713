#include "profiler/model/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tickwell/hashtable/hash.h"

namespace tickwell {
namespace {

template <typename High, typename Low>
uint64_t Pack(High high, Low low) {
  return static_cast<uint64_t>(high) << 32 | static_cast<uint64_t>(low);
}

}  // namespace

uint64_t HashRow(const Resource& resource) {
  return HashValues(Pack(resource.name, resource.is_library));
}

uint64_t HashRow(const Module& module) {
  return HashValues(Pack(module.path, module.build_id), module.needs_symbols);
}

uint64_t HashRow(const Function& function) {
  return HashValues(Pack(function.name, function.file),
                    Pack(function.resource, function.line),
                    Pack(function.column, function.ordinal), function.kind);
}

uint64_t HashRow(const Frame& frame) {
  const uint32_t flags =
      frame.column * 4 + frame.is_inlined * 2 + frame.is_runtime_internal;
  return HashValues(Pack(frame.function, frame.line),
                    Pack(frame.subcategory, frame.module),
                    Pack(frame.category, flags), frame.address);
}

uint64_t HashRow(const LabelSet& labels) {
  uint64_t hash = labels.size();
  for (const Label& label : labels) {
    hash = HashValues(hash, Pack(label.key, label.value));
  }
  return hash;
}

std::string_view CategoryName(Category category) {
  static constexpr std::array<std::string_view, kCategoryCount> kNames = {
      "other", "interpreter",     "JIT",     "native",    "GC",
      "idle",  "waiting for CPU", "blocked", "lock",      "sleep",
      "I/O",   "child or thread", "GIL",     "condition", "await"};
  return kNames[static_cast<size_t>(category)];
}

void Samples::Append(const Sample& sample,
                     std::span<const double> row_weights) {
  weights.resize(row_weights.size());
  const size_t rows = size();
  try {
    stacks.push_back(sample.stack);
    if (sample.time_ns) times_ns.push_back(*sample.time_ns);
    ticks.push_back(sample.ticks);
    vm_states.push_back(sample.vm_state);
    labels.push_back(sample.labels);
    for (size_t column = 0; column < row_weights.size(); ++column) {
      weights[column].push_back(row_weights[column]);
    }
  } catch (const std::bad_alloc&) {
    const auto cut = [rows](auto&... columns) {
      (columns.resize(std::min(columns.size(), rows)), ...);
    };
    cut(stacks, times_ns, ticks, vm_states, labels);
    for (std::vector<double>& column : weights) cut(column);
    throw;
  }
}

FunctionId Profile::InternScriptFunction(std::string_view name,
                                         std::string_view file, uint32_t line,
                                         uint32_t column) {
  const StringId name_id = strings.Intern(name);
  const StringId file_id = strings.Intern(file);
  return functions.Intern({.name = name_id,
                           .kind = FunctionKind::kScript,
                           .resource = resources.Intern({.name = file_id}),
                           .file = file_id,
                           .line = line,
                           .column = column});
}

FunctionId Profile::InternNativeFunction(std::string_view name,
                                         std::string_view library) {
  const StringId name_id = strings.Intern(name);
  const Resource resource = {.name = strings.Intern(library),
                             .is_library = !library.empty()};
  return functions.Intern(
      {.name = name_id, .resource = resources.Intern(resource)});
}

LabelSetId Profile::InternLabels(LabelSet labels) {
  std::sort(labels.begin(), labels.end(), [](const Label& a, const Label& b) {
    return std::pair(a.key, a.value) < std::pair(b.key, b.value);
  });
  return label_sets.Intern(labels);
}

std::string Profile::DisplayName(FunctionId function) const {
  const Function& row = functions[function];
  const std::string_view name = strings[row.name];
  if (row.kind != FunctionKind::kScript || row.file == StringId::kEmpty) {
    return std::string(name);
  }
  if (const uint32_t column = ShownColumn(function)) {
    return fmt::format("{} ({}:{}:{})", name, strings[row.file], row.line,
                       column);
  }
  return fmt::format("{} ({}:{})", name, strings[row.file], row.line);
}

uint32_t Profile::ShownColumn(FunctionId function) const {
  if (functions[function].column == 0) return 0;
  if (shares_its_line.size() != functions.size()) {
    std::vector<std::array<uint32_t, 5>> places;
    for (const Function& row : functions) {
      places.push_back({Index(row.name), Index(row.file), row.line, row.column,
                        static_cast<uint32_t>(places.size())});
    }
    std::sort(places.begin(), places.end());
    shares_its_line.assign(places.size(), false);
    for (auto first = places.begin(), end = first; first != places.end();
         first = end) {
      end = std::find_if(first, places.end(), [&](const auto& place) {
        return !std::equal(place.begin(), place.begin() + 3, first->begin());
      });
      const bool columns_differ = (*first)[3] != end[-1][3];
      for (; first != end; ++first)
        shares_its_line[first->back()] = columns_differ;
    }
  }
  return shares_its_line[Index(function)] ? functions[function].column : 0;
}

}  // namespace tickwell
