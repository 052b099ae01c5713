#include "profiler/formats/heapprofile_reader.h"

#include <algorithm>
#include <vector>

#include "profiler/formats/v8_tree.h"

namespace tickwell {

bool IsHeapprofile(Json root) {
  const std::optional<Json> head = root.Find("head");
  return head && head->Find("selfSize");
}

Profile ReadHeapprofile(Json root) {
  Profile profile = {.weight_types = {{"inuse_space", "bytes"}},
                     .threads = {{.name = "main"}}};
  V8Tree tree(profile);
  tree.AddNested(root["head"]);
  tree.Finish();

  // The tree has all the bytes. Newer writers also list the samples, some of
  // which were taken after the tree was written.
  std::vector<uint32_t> counts(tree.size());
  if (const auto samples = root.Find("samples")) {
    samples->ForEach([&](Json sample) {
      if (const auto row = tree.FindRow(sample["nodeId"])) ++counts[*row];
    });
  }
  for (size_t row = 0; row < tree.size(); ++row) {
    const Json size = tree.node(row)["selfSize"];
    if (size.Number() < 0) size.Reject("a size cannot be negative");
    if (size.Number() == 0) continue;
    profile.threads[0].samples.Append(
        {.stack = tree.StackAt(row), .ticks = std::max(counts[row], 1U)},
        size.Number());
  }
  return profile;
}

}  // namespace tickwell
