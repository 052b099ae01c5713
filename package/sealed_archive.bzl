"""A static library that shares nothing with its host but the tw_* functions."""

def _add_needed_flags(settings, _attributes):
    # A workspace that depends on this one does not read its .bazelrc.
    cxxopts = settings["//command_line_option:cxxopt"]
    if "-std=c++20" not in cxxopts:
        cxxopts = cxxopts + ["-std=c++20"]
    if "-fno-exceptions" in cxxopts + settings["//command_line_option:copt"]:
        cxxopts = cxxopts + ["-fexceptions"]

    # It is part of every copy of a runtime. FOR_SPEED marks the exceptions.
    if str(settings["//command_line_option:compilation_mode"]) == "opt":
        cxxopts = cxxopts + ["-Os"]
    return {
        "//command_line_option:cxxopt": cxxopts,
        "//command_line_option:force_pic": True,
    }

_FLAGS = [
    "//command_line_option:cxxopt",
    "//command_line_option:force_pic",
]

_with_needed_flags = transition(
    implementation = _add_needed_flags,
    inputs = _FLAGS + [
        "//command_line_option:compilation_mode",
        "//command_line_option:copt",
    ],
    outputs = _FLAGS,
)

def _objects_of(deps):
    linking = cc_common.merge_cc_infos(
        cc_infos = [dep[CcInfo] for dep in deps],
    ).linking_context
    return [
        file
        for linker_input in linking.linker_inputs.to_list()
        for library in linker_input.libraries
        for file in library.pic_objects or []
    ]

def _sealed_archive(ctx):
    archive = ctx.actions.declare_file(ctx.label.name + ".a")
    objects = _objects_of(ctx.attr.deps + ctx.attr.common)
    arguments = [file.path for file in [archive] + objects]
    for member in ctx.attr.members:
        own = _objects_of([member] + ctx.attr.common)
        arguments += ["--member", member.label.name] + [file.path for file in own]
        objects += own
    ctx.actions.run(
        executable = ctx.executable._seal,
        arguments = arguments,
        inputs = objects,
        outputs = [archive],
        mnemonic = "SealArchive",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([archive]))]

sealed_archive = rule(
    implementation = _sealed_archive,
    attrs = {
        "deps": attr.label_list(cfg = _with_needed_flags, providers = [CcInfo]),
        # Each is taken in only by a link that calls it.
        "members": attr.label_list(cfg = _with_needed_flags, providers = [CcInfo]),
        # Linked with `deps`, and with each member.
        "common": attr.label_list(cfg = _with_needed_flags, providers = [CcInfo]),
        "_allowlist_function_transition": attr.label(
            default = "@bazel_tools//tools/allowlists/function_transition_allowlist",
        ),
        "_seal": attr.label(
            default = ":seal.sh",
            allow_single_file = True,
            executable = True,
            cfg = "exec",
        ),
    },
)
