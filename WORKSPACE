workspace(name = "tickwell")

# Bazel would download these four. The stand-ins keep the build offline, and
# must be defined before any load().
local_repository(
    name = "rules_cc",
    path = "third_party/bazel_stubs/rules_cc",
)

local_repository(
    name = "rules_java",
    path = "third_party/bazel_stubs/rules_java",
)

local_repository(
    name = "rules_python",
    path = "third_party/bazel_stubs/rules_python",
)

local_repository(
    name = "remote_coverage_tools",
    path = "third_party/bazel_stubs/remote_coverage_tools",
)
