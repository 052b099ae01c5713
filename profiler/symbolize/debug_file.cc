#include "profiler/symbolize/debug_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <vector>

#include "profiler/symbolize/byte_reader.h"

namespace tickwell {
namespace {

std::vector<std::string> PathsByBuildId(const std::string& build_id,
                                        const std::string& debug_folder) {
  if (build_id.size() <= 2) return {};
  return {fmt::format("{}/.build-id/{}/{}.debug", debug_folder,
                      build_id.substr(0, 2), build_id.substr(2))};
}

// A bad candidate counts as damage only if no good one follows it.
template <typename Matches>
std::optional<ElfFile> FirstMatch(const std::vector<std::string>& candidates,
                                  const ElfFile& owner, Matches matches,
                                  Damage& damage) {
  std::string refusal;
  for (const std::string& path : candidates) {
    if (access(path.c_str(), F_OK) != 0) continue;
    Result<ElfFile> file = ElfFile::Open(path);
    if (file && matches(*file)) {
      file->CheckIsWhole(damage);
      return std::move(*file);
    }
    refusal =
        file ? path + ": from another build, or damaged" : file.error().message;
  }
  if (!refusal.empty()) {
    damage.Note(owner.path(), "its debug file is not used ({})", refusal);
  }
  return std::nullopt;
}

struct SharedLink {
  std::string path;  // Empty in the shared file itself.
  std::string id;    // Hexadecimal.
};

std::optional<SharedLink> ReadDebugSup(const ElfFile& file) {
  const ElfSection* section = file.FindSection(".debug_sup");
  if (section == nullptr) return std::nullopt;
  ByteReader reader(section->bytes);
  reader.Take(3);  // The version, and whether this is the shared file.
  const std::string_view path = reader.ReadString();
  const std::string_view id = reader.Take(reader.ReadUleb());
  if (!reader.ok()) return std::nullopt;
  return SharedLink{std::string(path), HexOfBuildId(id.data(), id.size())};
}

std::optional<SharedLink> ReadSharedLink(const ElfFile& file, Dwarf* dwarf) {
  const char* path = nullptr;
  const void* id = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id);
  if (id_size <= 0) return ReadDebugSup(file);
  return SharedLink{path, HexOfBuildId(id, id_size)};
}

}  // namespace

std::string RealFolderOf(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) == nullptr) return "";
  const std::string real = resolved;
  return real.substr(0, real.rfind('/') + 1);
}

std::optional<ElfFile> FindDebugFile(const ElfFile& binary,
                                     const std::string& debug_folder,
                                     Damage& damage) {
  std::vector<std::string> candidates =
      PathsByBuildId(binary.build_id(), debug_folder);
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(binary.elf(), &checksum)) {
    const std::string folder = RealFolderOf(binary.path());
    // The link may have the binary's own name, and mean the other two folders.
    if (!binary.path().ends_with(fmt::format("/{}", link)) &&
        binary.path() != link) {
      candidates.push_back(folder + link);
    }
    candidates.push_back(folder + ".debug/" + link);
    candidates.push_back(debug_folder + folder + link);
  }
  const auto matches = [&](const ElfFile& file) {
    if (!binary.build_id().empty()) return file.build_id() == binary.build_id();
    return libdeflate_crc32(0, file.bytes().data(), file.bytes().size()) ==
           checksum;
  };
  return FirstMatch(candidates, binary, matches, damage);
}

std::optional<ElfFile> FindSharedDebugFile(const ElfFile& file, Dwarf* dwarf,
                                           const std::string& debug_folder,
                                           Damage& damage) {
  const std::optional<SharedLink> link = ReadSharedLink(file, dwarf);
  if (!link || link->path.empty()) return std::nullopt;

  std::vector<std::string> candidates = PathsByBuildId(link->id, debug_folder);
  candidates.push_back(link->path[0] == '/'
                           ? link->path
                           : RealFolderOf(file.path()) + link->path);
  const auto matches = [&](const ElfFile& other) {
    const std::optional<SharedLink> own = ReadDebugSup(other);
    return (own ? own->id : other.build_id()) == link->id;
  };
  std::optional<ElfFile> shared = FirstMatch(candidates, file, matches, damage);
  if (!shared) {
    damage.Note(file.path(), "its shared debug file {} is missing", link->path);
  }
  return shared;
}

}  // namespace tickwell
