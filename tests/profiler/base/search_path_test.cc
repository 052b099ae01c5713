#include "profiler/base/search_path.h"

#include <gtest/gtest.h>

#include <filesystem>

namespace tickwell {
namespace {

TEST(SearchPathTest, AnEmptyEntryIsTheCurrentFolderOrIsSkipped) {
  const std::string shell = std::filesystem::relative("/bin/sh");
  for (const char* folders : {"", ":/dev/null", "/dev/null:"}) {
    EXPECT_EQ(FindProgram(folders, shell, EmptyEntry::kIsCurrentFolder),
              "./" + shell);
    EXPECT_EQ(FindProgram(folders, shell, EmptyEntry::kIsSkipped),
              std::nullopt);
  }
  EXPECT_EQ(FindProgram(":/bin", "sh", EmptyEntry::kIsSkipped), "/bin/sh");
}

}  // namespace
}  // namespace tickwell
