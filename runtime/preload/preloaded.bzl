"""Code that `tickwell record` preloads into every process."""

load("//third_party:one_unit.bzl", "unit_library")

def preloaded(name, copts = []):
    """The folder's code. It is linked with no library at all; see imports.h."""
    unit_library(
        name = name,
        srcs = native.glob(["*.cc", "*.h"], exclude = ["imports.h"]),
        copts = copts + [
            # The wrappers must end in jumps in every build.
            "-O2",
            "-U_FORTIFY_SOURCE",
            "-fno-exceptions",
            "-fno-sanitize=all",
            "-fno-stack-protector",
        ],
        visibility = ["//runtime:__pkg__"],
        deps = [
            "//profiler/unwind:registers",
            "//runtime/include",
            "//runtime/include:preload_protocol",
            "//runtime/preload:imports",
        ],
        alwayslink = True,
    )
