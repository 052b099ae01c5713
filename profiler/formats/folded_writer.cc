#include "profiler/formats/folded_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "profiler/formats/writing.h"

namespace tickwell {
namespace {

// The call tree as the file shows it: frames that read the same are one.
struct NameTree {
  StringTable names;
  StackTable nodes;  // Its "frames" are rows of `names`.
  std::vector<double> weights;

  StackId Child(StackId parent, StringId name) {
    return nodes.Intern(parent, FrameId{Index(name)});
  }
  std::string_view NameOf(StackId node) const {
    return names[StringId{Index(nodes.frame(node))}];
  }
};

std::string FoldedName(const Profile& profile, FunctionId function) {
  std::string name = ValidUtf8(profile.DisplayName(function));
  for (char& letter : name) {
    if (letter == ';') letter = ':';
    if (static_cast<unsigned char>(letter) < ' ') letter = ' ';
  }
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_first_not_of(' '));
  return name.empty() ? "[unknown]" : name;
}

NameTree BuildNameTree(const Profile& profile) {
  NameTree tree;
  std::vector<StringId> names;
  for (uint32_t row = 0; row < profile.functions.size(); ++row) {
    names.push_back(tree.names.Intern(FoldedName(profile, FunctionId{row})));
  }
  std::vector<StackId> nodes(profile.stacks.size());
  for (uint32_t row = 1; row < nodes.size(); ++row) {
    const Frame& frame = profile.frames[profile.stacks.frame(StackId{row})];
    nodes[row] = tree.Child(nodes[Index(profile.stacks.parent(StackId{row}))],
                            names[Index(frame.function)]);
  }
  nodes[0] = tree.Child(StackId::kEmpty, tree.names.Intern("[no stack]"));
  tree.weights.resize(tree.nodes.size());
  for (const Thread& thread : profile.threads) {
    const std::span<const double> weights = DefaultWeights(profile, thread);
    for (size_t row = 0; row < weights.size(); ++row) {
      const StackId node = nodes[Index(thread.samples.stacks[row])];
      tree.weights[Index(node)] += weights[row];
    }
  }
  return tree;
}

// The length of each node's "root;...;leaf;".
std::vector<size_t> PathLengths(const NameTree& tree) {
  std::vector<size_t> lengths(tree.nodes.size());
  for (uint32_t row = 1; row < lengths.size(); ++row) {
    lengths[row] = lengths[Index(tree.nodes.parent(StackId{row}))] +
                   tree.NameOf(StackId{row}).size() + 1;
  }
  return lengths;
}

// Every node after its parent, and siblings by name.
std::vector<StackId> SortedNodes(const NameTree& tree) {
  const uint32_t count = tree.nodes.size();
  std::vector<uint32_t> subtree_sizes(count, 1);
  for (uint32_t row = count - 1; row > 0; --row) {
    subtree_sizes[Index(tree.nodes.parent(StackId{row}))] += subtree_sizes[row];
  }
  std::vector<StackId> by_parent;
  for (uint32_t row = 1; row < count; ++row) by_parent.push_back(StackId{row});
  std::sort(by_parent.begin(), by_parent.end(), [&](StackId a, StackId b) {
    const StackId parent_a = tree.nodes.parent(a);
    const StackId parent_b = tree.nodes.parent(b);
    if (parent_a != parent_b) return parent_a < parent_b;
    return tree.NameOf(a) < tree.NameOf(b);
  });
  std::vector<StackId> sorted(count - 1);
  std::vector<uint32_t> next_child_place(count);
  for (const StackId node : by_parent) {
    uint32_t& place = next_child_place[Index(tree.nodes.parent(node))];
    sorted[place] = node;
    next_child_place[Index(node)] = place + 1;
    place += subtree_sizes[Index(node)];
  }
  return sorted;
}

bool EndsInANumber(std::string_view name) {
  const size_t before = name.find_last_not_of("0123456789.eE+-");
  return before != std::string_view::npos && name[before] == ' ' &&
         name.find_first_of("0123456789", before) != std::string_view::npos;
}

// Flame graph tools do not read exponents. std::to_chars would write none, but
// it would load libm into every host.
void AppendCount(double count, std::string& out) {
  const std::string shortest = fmt::to_string(count);
  const size_t e = shortest.find('e');
  if (e == std::string::npos) {
    out += shortest;
    return;
  }
  const int decimals =
      std::max(0, static_cast<int>(e) - 2) - std::stoi(shortest.substr(e + 1));
  out += fmt::format("{:.{}f}", count, std::max(0, decimals));
}

}  // namespace

Result<std::string> EncodeFolded(const Profile& profile) {
  const NameTree tree = BuildNameTree(profile);
  const std::vector<size_t> lengths = PathLengths(tree);
  double bytes = 0;
  for (size_t row = 0; row < lengths.size(); ++row) {
    constexpr size_t kUsualCountBytes = 8;
    if (tree.weights[row] > 0) bytes += lengths[row] + kUsualCountBytes;
    if (tree.weights[row] < 0) {
      return Fail("folded cannot hold a negative weight");
    }
  }
  TW_RETURN_IF_ERROR(CheckOutputSize(bytes, "folded"));

  const bool is_time = DefaultWeightType(profile).unit == "nanoseconds";
  Rounder microseconds;
  std::string out;
  out.reserve(static_cast<size_t>(bytes));
  std::string path;
  bool looks_differential = true;
  for (const StackId node : SortedNodes(tree)) {
    path.resize(lengths[Index(tree.nodes.parent(node))], ';');
    path += tree.NameOf(node);
    if (const double weight = tree.weights[Index(node)]; weight > 0) {
      out += path;
      out += ' ';
      looks_differential &= EndsInANumber(tree.NameOf(node));
      AppendCount(is_time ? microseconds.Round(weight / 1000, 1) : weight, out);
      out += '\n';
    }
    path += ';';
  }
  // "worker 2 50" has one count, which only a line of another shape can show.
  if (looks_differential && !out.empty()) out += "[no stack] 0\n";
  return out;
}

}  // namespace tickwell
