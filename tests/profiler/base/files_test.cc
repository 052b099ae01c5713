#include "profiler/base/files.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/process.h"

namespace tickwell {
namespace {

TEST(FilesTest, ReplacesAFileThroughALinkAndKeepsItsMode) {
  const testing::Scratch scratch;
  const std::string real = scratch.Write("real", "old");
  ASSERT_EQ(chmod(real.c_str(), 0640), 0);
  ASSERT_EQ(symlink("real", scratch.Path("link").c_str()), 0);
  ASSERT_TRUE(WriteFile(scratch.Path("link"), "new"));
  EXPECT_EQ(ReadFile(real).value(), "new");
  struct stat info = {};
  ASSERT_EQ(stat(real.c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0640U);
}

TEST(FilesTest, ReadsUpToTheLimitAndRefusesPastIt) {
  const testing::Scratch scratch;
  const std::string path = scratch.Write("file", std::string(10'000, 'x'));
  EXPECT_EQ(ReadFile(path, 10'000).value().size(), 10'000U);
  EXPECT_EQ(ReadFile(path, 9'999).error().message,
            path + ": larger than the limit of 9999 bytes");
  EXPECT_FALSE(ReadFile("/dev/zero", 100'000));
}

TEST(FilesTest, SaysWhyAPathCannotBeWritten) {
  const testing::Scratch scratch;
  const std::string missing = scratch.Path("no/file");
  EXPECT_EQ(CheckWritable(missing).error().message,
            "cannot write " + missing + ": No such file or directory");
  EXPECT_FALSE(CheckWritable(scratch.folder()));
  EXPECT_FALSE(WriteFile("/dev/full", "x"));
  EXPECT_TRUE(CheckWritable(scratch.Path("new")));
  EXPECT_EQ(rmdir(scratch.folder().c_str()), 0) << "something was left behind";
}

}  // namespace
}  // namespace tickwell
