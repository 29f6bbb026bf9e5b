"""Compiles shaders with shaderc-rs. Every path in the action is relative, so its result can be shared."""

def _compile(ctx, extension, target_flags):
    output = ctx.actions.declare_file(ctx.label.name + extension)
    folder = [part for part in [ctx.label.workspace_root, ctx.label.package] if part]

    args = ctx.actions.args()
    args.add(ctx.file.src)
    args.add("-T", ctx.attr.profile)
    if ctx.attr.entry:
        args.add("-E", ctx.attr.entry)
    args.add_all(ctx.attr.defines, before_each = "-D")
    for include in ctx.attr.includes:
        args.add("-I", "/".join(folder + [include]))
        args.add("-I", "/".join([ctx.bin_dir.path] + folder + [include]))
    args.add_all(target_flags)
    args.add_all(ctx.attr.flags)
    args.add("-Fo", output)

    ctx.actions.run(
        executable = ctx.executable.compiler,
        arguments = [args],
        inputs = [ctx.file.src] + ctx.files.hdrs,
        outputs = [output],
        mnemonic = "ShadercRs",
        progress_message = "Compiling " + ctx.file.src.short_path,
    )
    return [DefaultInfo(files = depset([output]))]

def _dxil_shader_impl(ctx):
    return _compile(ctx, ".dxil", [])

def _spirv_shader_impl(ctx):
    return _compile(ctx, ".spv", ["-spirv"])

_ATTRS = {
    "src": attr.label(allow_single_file = True, mandatory = True),
    "hdrs": attr.label_list(allow_files = True, doc = "Every file that the shader may include."),
    "profile": attr.string(mandatory = True, doc = "Such as cs_6_6."),
    "entry": attr.string(),
    "defines": attr.string_list(doc = "Each as NAME or NAME=VALUE."),
    "includes": attr.string_list(doc = "Folders to search, relative to the package."),
    "flags": attr.string_list(doc = "More of dxc's flags."),
    "compiler": attr.label(
        allow_single_file = True,
        executable = True,
        cfg = "exec",
        mandatory = True,
        doc = "The shaderc-rs program.",
    ),
}

dxil_shader = rule(
    implementation = _dxil_shader_impl,
    doc = "Compiles one shader to NAME.dxil.",
    attrs = _ATTRS,
)

spirv_shader = rule(
    implementation = _spirv_shader_impl,
    doc = "Compiles one HLSL shader to NAME.spv, for Vulkan.",
    attrs = _ATTRS,
)
