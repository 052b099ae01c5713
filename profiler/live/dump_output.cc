#include "profiler/live/dump_output.h"

#include "profiler/report/json_parts.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

std::vector<Frame> FramesFromLeaf(const Profile& profile, StackId stack) {
  std::vector<Frame> frames;
  for (; stack != StackId::kEmpty; stack = profile.stacks.parent(stack))
    frames.push_back(profile.frames[profile.stacks.frame(stack)]);
  return frames;
}

std::string DescribeFrame(const Profile& profile, const Frame& frame) {
  const Function& function = profile.functions[frame.function];
  const Resource& resource = profile.resources[function.resource];
  std::string text(profile.strings[function.name]);
  if (function.file != StringId::kEmpty) {
    text += fmt::format(" ({}{})", profile.strings[function.file],
                        frame.line != 0 ? fmt::format(":{}", frame.line) : "");
  }
  if (resource.is_library)
    text += fmt::format("  [{}]", profile.strings[resource.name]);
  return text;
}

}  // namespace

std::string DumpText(const Snapshot& snapshot) {
  std::string text = fmt::format("Process {}: {}\n", snapshot.pid,
                                 Printable(snapshot.command));
  for (const Snapshot::ThreadRow& thread : snapshot.threads) {
    text +=
        Printable(
            fmt::format(
                "Thread {} \"{}\": {}{}{}{}", thread.tid, thread.name,
                thread.state,
                thread.wait.empty() ? "" : fmt::format(" ({})", thread.wait),
                thread.vm_state.empty() ? "" : ", ", thread.vm_state))
            .insert(0, "\n") +
        "\n";
    if (!thread.stack) text += "    (its stack could not be read)\n";
    for (const Frame& frame : FramesFromLeaf(
             snapshot.profile, thread.stack.value_or(StackId::kEmpty))) {
      text += "    " + Printable(DescribeFrame(snapshot.profile, frame)) + "\n";
    }
  }
  return text;
}

std::string DumpJson(const Snapshot& snapshot) {
  const Profile& profile = snapshot.profile;
  JsonWriter json;
  const auto write_frame = [&](const Frame& frame) {
    const Function& function = profile.functions[frame.function];
    json.Member("name", profile.strings[function.name]);
    json.Member("kind", KindName(function.kind));
    json.Member("file", profile.strings[function.file]);
    json.Member("line", frame.line);
    json.Member("module", profile.strings[profile.modules[frame.module].path]);
    json.Member("is_inlined", frame.is_inlined);
  };
  const auto write_thread = [&](const Snapshot::ThreadRow& thread) {
    json.Member("tid", thread.tid);
    json.Member("name", thread.name);
    json.Member("state", thread.state);
    json.Member("wait", thread.wait);
    json.Member("vm_state", thread.vm_state);
    json.Member("is_read", thread.stack.has_value());
    json.Array("frames", [&] {
      for (const Frame& frame :
           FramesFromLeaf(profile, thread.stack.value_or(StackId::kEmpty)))
        json.Object([&] { write_frame(frame); });
    });
  };
  json.Object([&] {
    json.Member("pid", snapshot.pid);
    json.Member("command", snapshot.command);
    WriteTexts("warnings", profile.recording.warnings, json);
    json.Array("threads", [&] {
      for (const Snapshot::ThreadRow& thread : snapshot.threads)
        json.Object([&] { write_thread(thread); });
    });
  });
  return std::move(json).Finish();
}

}  // namespace tickwell
