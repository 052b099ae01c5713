#include "tests/support/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "profiler/base/files.h"
#include "profiler/model/tw_reader.h"

namespace tickwell::testing {

namespace {

std::string DescribeLabels(const Profile& profile, LabelSetId set) {
  std::vector<std::string> labels;
  for (const Label& label : profile.label_sets[set]) {
    labels.push_back(fmt::format("{}={}", profile.strings[label.key],
                                 profile.strings[label.value]));
  }
  std::sort(labels.begin(), labels.end());
  return fmt::to_string(fmt::join(labels, " "));
}

}  // namespace

Findings::Findings(Profile profile, size_t column)
    : profile_(std::move(profile)) {
  for (const Thread& thread : profile_.threads) {
    const Samples& samples = thread.samples;
    std::map<std::tuple<StackId, StringId, LabelSetId>, double> weights;
    for (size_t i = 0; i < samples.size(); ++i) {
      weights[{samples.stacks[i], samples.vm_states[i], samples.labels[i]}] +=
          samples.weights[column][i];
    }
    for (const auto& [key, weight] : weights) {
      const auto& [leaf, vm_state, labels] = key;
      Row row = {.thread = thread.name,
                 .vm_state = std::string(profile_.strings[vm_state]),
                 .labels = DescribeLabels(profile_, labels),
                 .weight = weight};
      for (StackId stack = leaf; stack != StackId::kEmpty;
           stack = profile_.stacks.parent(stack)) {
        const Frame& frame = profile_.frames[profile_.stacks.frame(stack)];
        if (frame.is_runtime_internal) continue;
        if (row.names.empty()) {
          row.leaf_line = frame.line;
          row.leaf_category = frame.category;
        }
        const Function& function = profile_.functions[frame.function];
        row.names.emplace_back(profile_.strings[function.name]);
        if (function.kind != FunctionKind::kNative) {
          row.shape.insert(0, row.names.back());
        } else if (!row.shape.starts_with('*')) {
          row.shape.insert(0, "*");
        }
      }
      std::reverse(row.names.begin(), row.names.end());
      weight_ += weight;
      rows_.push_back(std::move(row));
    }
  }
}

Findings Findings::OfFile(const std::string& path, size_t column) {
  Result<Profile> profile = ReadFile(path).and_then(
      [&](const std::string& bytes) { return DecodeTw(bytes, path); });
  if (!profile) throw std::runtime_error(profile.error().message);
  return Findings(std::move(*profile), column);
}

Findings Findings::OfFile(const std::string& path, std::string_view type) {
  Profile profile = std::move(OfFile(path).profile_);
  const size_t column =
      std::ranges::find(profile.weight_types, type, &WeightType::type) -
      profile.weight_types.begin();
  if (column == profile.weight_types.size())
    throw std::runtime_error(fmt::format("{} has no {}", path, type));
  return Findings(std::move(profile), column);
}

double Findings::Self(std::string_view function) const {
  return Share([&](const Row& row) {
    return !row.names.empty() && row.names.back() == function;
  });
}

double Findings::Line(std::string_view function, uint32_t line) const {
  return Share([&](const Row& row) {
    return row.leaf_line == line && row.names.back() == function;
  });
}

double Findings::Under(const std::vector<std::string>& functions) const {
  return Share([&](const Row& row) {
    size_t found = 0;
    for (const std::string& name : row.names) {
      if (found < functions.size() && name == functions[found]) ++found;
    }
    return found == functions.size();
  });
}

double Findings::InThread(std::string_view name) const {
  return Share([&](const Row& row) { return row.thread == name; });
}

double Findings::Labelled(std::string_view labels) const {
  return Share([&](const Row& row) { return row.labels == labels; });
}

double Findings::InState(std::string_view vm_state) const {
  return Share([&](const Row& row) { return row.vm_state == vm_state; });
}

uint64_t Findings::Count(std::string_view counter) const {
  for (const Counter& each : profile_.recording.counters) {
    if (each.name == counter) return each.value;
  }
  return 0;
}

bool Findings::Warns(std::string_view words) const {
  const std::vector<std::string>& warnings = profile_.recording.warnings;
  return std::any_of(warnings.begin(), warnings.end(),
                     [&](const auto& warning) {
                       return warning.find(words) != std::string::npos;
                     });
}

std::string Findings::Dump() const {
  std::map<std::string, double> weights;
  for (const Row& row : rows_) {
    weights[fmt::format("[{}] {:.400}", row.thread,
                        fmt::to_string(fmt::join(row.names, ";")))] +=
        row.weight;
  }
  std::string text;
  for (const auto& [stack, weight] : weights) {
    text += fmt::format("{:5.1f}% {}\n", 100 * weight / weight_, stack);
  }
  return text;
}

}  // namespace tickwell::testing
