#include "profiler/formats/firefox_tables.h"

namespace tickwell {
namespace {

// The bits of the columns "flags": of frames from version 71, and of functions
// from version 75.
enum FrameFlag { kIsInlined = 1, kHasAddress = 2, kHasCategory = 4 };
enum FunctionFlag {
  kIsScript = 1,
  kIsBuiltin = 2,
  kHasResource = 4,
  kHasSource = 8
};
enum PlaceFlag { kHasLine = 16, kHasColumn = 32, kHasOriginalPlace = 64 };

constexpr uint32_t kLibraryResourceType = 1;

bool NamesARow(std::optional<Json> cell) {
  return cell && cell->Integer() != -1;
}

}  // namespace

void FirefoxTables::Read(Json owner) {
  if (const auto strings = owner.Find("stringArray")) {
    strings_.clear();
    strings->ForEach([&](Json text) {
      strings_.push_back(profile_.strings.Intern(text.String()));
    });
  }
  if (const auto sources = owner.Find("sources")) ReadSources(*sources);
  if (const auto places = owner.Find("sourceLocationTable"))
    ReadPlaces(*places);
  if (const auto stacks = owner.Find("stackTable")) {
    const Columns frames(owner["frameTable"], "func");
    ReadResources(owner["resourceTable"]);
    ReadFunctions(owner["funcTable"], frames);
    ReadFrames(frames);
    ReadStacks(*stacks);
  }
}

StringId FirefoxTables::StringAt(std::optional<Json> number) const {
  return number ? RowAt(strings_, *number, "string") : StringId::kEmpty;
}

StackId FirefoxTables::StackAt(std::optional<Json> number) const {
  return NamesARow(number) ? RowAt(stacks_, *number, "stack") : StackId::kEmpty;
}

void FirefoxTables::ReadSources(Json json) {
  sources_.clear();
  json["filename"].ForEach(
      [&](Json name) { sources_.push_back(StringAt(name)); });
}

void FirefoxTables::ReadPlaces(Json json) {
  const Columns table(json, "source");
  const std::vector<Json> sources = table.Required("source");
  const auto lines = table.Optional("line");
  const auto columns = table.Optional("column");
  places_.clear();
  for (size_t row = 0; row < table.rows(); ++row) {
    places_.push_back({RowAt(sources_, sources[row], "source"),
                       CellOrZero(lines(row)), CellOrZero(columns(row))});
  }
}

void FirefoxTables::ReadResources(Json json) {
  const Columns table(json, "name");
  const auto names = table.Optional("name");
  const auto types = table.Optional("type");
  const auto libraries = table.Optional("lib");
  resources_.clear();
  for (size_t row = 0; row < table.rows(); ++row) {
    const bool has_library = NamesARow(libraries(row));
    const bool is_library =
        has_library || CellOrZero(types(row)) == kLibraryResourceType;
    resources_.push_back(
        {profile_.resources.Intern({StringAt(names(row)), is_library}),
         has_library ? shared_.LibraryAt(*libraries(row)) : Library{}});
  }
}

// From version 70 it is frames that name libraries, and not resources.
std::vector<FirefoxShared::Library> FirefoxTables::LibrariesOfFunctions(
    const Columns& frames, size_t functions) const {
  std::vector<Library> found(functions);
  const std::vector<Json> owners = frames.Required("func");
  const auto libraries = frames.Optional("lib", kHasAddress);
  for (size_t row = 0; row < frames.rows(); ++row) {
    if (!NamesARow(libraries(row))) continue;
    found[owners[row].Row(functions, "function")] =
        shared_.LibraryAt(*libraries(row));
  }
  return found;
}

void FirefoxTables::ReadFunctions(Json json, const Columns& frames) {
  const Columns table(json, "name");
  const auto names = table.Optional("name");
  const auto is_script = table.Truth("isJS", kIsScript);
  const auto is_builtin = table.Truth("relevantForJS", kIsBuiltin);
  const auto resources = table.Optional("resource", kHasResource);
  const auto files = table.Optional("fileName");
  const auto sources = table.Optional("source", kHasSource);
  const auto lines = table.Optional("lineNumber", kHasLine);
  const auto columns = table.Optional("columnNumber", kHasColumn);
  const auto originals = table.Optional("originalLocation", kHasOriginalPlace);
  const std::vector<Library> libraries =
      LibrariesOfFunctions(frames, table.rows());
  functions_.clear();
  for (size_t row = 0; row < table.rows(); ++row) {
    Origin origin;
    if (NamesARow(resources(row)))
      origin = RowAt(resources_, *resources(row), "resource");
    if (frames.Has("lib")) origin.library = libraries[row];
    Place place = {sources(row) ? RowAt(sources_, *sources(row), "source")
                                : StringAt(files(row)),
                   CellOrZero(lines(row)), CellOrZero(columns(row))};
    if (originals(row)) place = RowAt(places_, *originals(row), "location");
    const Function function = {.name = StringAt(names(row)),
                               .kind = is_script(row) ? FunctionKind::kScript
                                       : is_builtin(row)
                                           ? FunctionKind::kBuiltin
                                           : FunctionKind::kNative,
                               .resource = origin.resource,
                               .file = place.file,
                               .line = place.line,
                               .column = place.column};
    functions_.push_back(InternFunction(function, origin.library));
  }
}

// samply leaves a script's place in its name, and calls native code "0x1234".
FirefoxTables::FunctionRow FirefoxTables::InternFunction(Function function,
                                                         Library library) {
  const std::string_view name = profile_.strings[function.name];
  const auto address = name.starts_with("0x")
                           ? ParseNumber<uint64_t>(name.substr(2), 16)
                           : std::nullopt;
  if (function.kind == FunctionKind::kScript &&
      function.file == StringId::kEmpty) {
    const CodeName code = ParseCodeName(fmt::format("JS:{}", name));
    if (code.line != 0) return {FrameOfCode(code, profile_).function, {}};
  } else if (address) {
    library = shared_.WithSymbolsWanted(library);
    function.name = profile_.strings.Intern(NameByAddress(
        profile_.strings[profile_.resources[function.resource].name],
        library.base + *address));
  }
  // samply shows compiled JavaScript twice: as a script function, and below
  // it as code under V8's own name.
  const bool is_twin =
      function.kind == FunctionKind::kNative && ParseCodeName(name).line != 0;
  return {profile_.functions.Intern(function), library, is_twin};
}

void FirefoxTables::ReadFrames(const Columns& table) {
  const std::vector<Json> functions = table.Required("func");
  const auto lines = table.Optional("line", kHasLine);
  const auto columns = table.Optional("column", kHasColumn);
  const auto originals = table.Optional("originalLocation", kHasOriginalPlace);
  const auto is_inlined = table.Truth("inlineDepth", kIsInlined);
  const auto addresses = table.Optional("address", kHasAddress);
  const auto categories = table.Optional("category", kHasCategory);
  const auto subcategories = table.Optional("subcategory", kHasCategory);
  frames_.clear();
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto [function, library, is_internal] =
        RowAt(functions_, functions[row], "function");
    Place place = {.line = CellOrZero(lines(row)),
                   .column = CellOrZero(columns(row))};
    if (originals(row)) place = RowAt(places_, *originals(row), "location");
    Frame frame = {.function = function,
                   .line = place.line,
                   .column = FrameColumn(place.column),
                   .is_inlined = is_inlined(row),
                   .is_runtime_internal = is_internal};
    if (addresses(row) && addresses(row)->Number() >= 0) {
      frame.module = library.module;
      frame.address = library.base + CellOrZero(addresses(row));
    }
    if (categories(row))
      shared_.SetCategory(*categories(row), subcategories(row), frame);
    frames_.push_back(profile_.frames.Intern(frame));
  }
}

// From version 66 a row gives the distance back to its prefix, or 0.
void FirefoxTables::ReadStacks(Json json) {
  const Columns table(json, "frame");
  const std::vector<Json> frames = table.Required("frame");
  const bool has_offsets = table.Has("prefixOffset");
  const std::vector<Json> prefixes =
      table.Required(has_offsets ? "prefixOffset" : "prefix");
  stacks_.clear();
  for (size_t row = 0; row < table.rows(); ++row) {
    StackId parent = StackId::kEmpty;
    if (has_offsets) {
      const size_t offset = prefixes[row].Row(row + 1, "offset");
      if (offset != 0) parent = stacks_[row - offset];
    } else if (!prefixes[row].is_null()) {
      const size_t prefix = prefixes[row].Row(table.rows(), "stack");
      if (prefix >= row) {
        prefixes[row].Reject(fmt::format(
            "stack {} is not an earlier one, which allows a cycle", prefix));
      }
      parent = stacks_[prefix];
    }
    stacks_.push_back(
        profile_.stacks.Intern(parent, RowAt(frames_, frames[row], "frame")));
  }
}

}  // namespace tickwell
