// Links libtickwell.so, as a host does.

#include <gtest/gtest.h>

#include "tickwell/hashtable/flat_set.h"
#include "tickwell/stats.h"

namespace tickwell {
namespace {

void Append(void* user, const char* text, size_t size) {
  static_cast<std::string*>(user)->append(text, size);
}

TEST(StatsCApiTest, ShowsTheHostsTablesAndTheLibrarys) {
  const FlatSet<int, Named<"the host's", DefaultTraits<int>>,
                std::allocator<int>, TableMode::kStats>
      table = {1};
  tw_stats_enable();
  tw_vm* vm = nullptr;
  ASSERT_EQ(tw_vm_create(nullptr, &vm), TW_OK);
  const tw_function function = {.size = sizeof function, .name = "f"};
  ASSERT_EQ(tw_function_define(vm, 1, &function), TW_OK);

  std::string json;
  ASSERT_EQ(tw_stats_dump(TW_STATS_JSON, Append, &json), TW_OK);
  EXPECT_NE(json.find("\"name\":\"the host's\""), std::string::npos) << json;
  const bool has_others = json.find("\"name\"") != json.rfind("\"name\"");
  EXPECT_TRUE(has_others) << json;
  EXPECT_EQ(tw_vm_destroy(vm), TW_OK);
}

TEST(StatsCApiTest, RefusesBadArguments) {
  std::string text;
  EXPECT_EQ(tw_stats_dump(TW_STATS_TEXT, nullptr, &text), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_stats_dump(2, Append, &text), TW_INVALID_ARGUMENT);
  EXPECT_EQ(text, "");
}

}  // namespace
}  // namespace tickwell
