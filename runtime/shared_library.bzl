"""A shared library that is a good guest in someone else's process."""

def guest_library(name, exports, deps, srcs = [], linkopts = []):
    """It has its own libstdc++, exports only `exports`, and is never unloaded."""
    native.cc_binary(
        name = name,
        srcs = srcs,
        # gold would list a local thread-local variable among the dynamic symbols.
        features = ["-supports_start_end_lib"],
        linkopts = [
            "-fuse-ld=bfd",
            "-Wl,-soname," + name,
            "-Wl,--version-script=$(location %s)" % exports,
            "-Wl,-z,nodelete",
            "-Wl,--gc-sections",
            # The others are for the modules' links in lib/python and lib/lua/5.4.
            "-Wl,-rpath,$$ORIGIN:$$ORIGIN/..:$$ORIGIN/../..",
            "-Wl,--as-needed",
            "-l:libstdc++.a",
            "-static-libgcc",
        ] + linkopts,
        linkshared = True,
        deps = deps + [exports],
    )
