"""One layer of the recorder. Its visibility says which others may use it."""

load("//third_party:one_unit.bzl", "unit_library")

def layer(name, deps, used_by = [], exclude = [], copts = []):
    unit_library(
        name = name,
        srcs = native.glob(["*.cc"]),
        hdrs = native.glob(["*.h"], exclude = exclude),
        visibility = [
            "//bench:__subpackages__",
            "//profiler/record:__pkg__",
            "//tests:__subpackages__",
        ] + used_by,
        copts = copts,
        deps = deps,
    )
