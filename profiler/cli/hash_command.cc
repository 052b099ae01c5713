#include <algorithm>
#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/command.h"
#include "profiler/cli/pictures.h"
#include "profiler/cli/progress.h"
#include "profiler/hashlab/ranking.h"
#include "profiler/viewer/table_page.h"

namespace tickwell::cli {
namespace {

struct HashArguments {
  std::string path;
  std::string output = "-";
  hashlab::RankOptions options;
  bool json = false;
};

Setter StoreCommaList(std::vector<std::string>* target) {
  return [target](const std::string& list) -> Status {
    for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = list.find(',', start);
      target->push_back(list.substr(start, end - start));
    }
    return {};
  };
}

// Sets one field of the table to judge for; the other keeps its default.
template <typename Choice, size_t kCount>
Setter StoreInTable(std::optional<TableModel>* table, Choice TableModel::*field,
                    const char* const (&names)[kCount]) {
  return [=, choices = std::vector<std::string>(names, names + kCount)](
             const std::string& text) -> Status {
    std::string name;
    TW_RETURN_IF_ERROR(StoreChoice(&name, choices)(text));
    if (!*table) table->emplace();
    (**table).*field =
        static_cast<Choice>(std::ranges::find(choices, name) - choices.begin());
    return {};
  };
}

// Text under such a name would pass for a picture or a profile.
Status CheckRankingName(const std::string& output) {
  if (ChoosePicture("", output) != Picture::kSvg &&
      (!FormatByExtension(output) || output.ends_with(".json"))) {
    return {};
  }
  return Fail(
      "-o: a ranking is text, JSON (.json) or a page (.html), but \"{}\" names "
      "another format",
      output);
}

Result<std::string> FormatRanking(const hashlab::Ranking& ranking,
                                  const HashArguments& arguments) {
  if (arguments.json || arguments.output.ends_with(".json")) {
    return hashlab::RankingAsJson(ranking);
  }
  if (ChoosePicture("", arguments.output) == Picture::kHtml) {
    return TableReportPage(hashlab::RankingAsJson(ranking), "the ranking");
  }
  return hashlab::RankingAsText(ranking);
}

Result<hashlab::Ranking> RankWithProgress(std::string_view bytes,
                                          const HashArguments& arguments) {
  const Progress progress("measuring hashes");
  return hashlab::RankHashes(
      bytes, arguments.path == "-" ? "standard input" : arguments.path,
      arguments.options);
}

Result<int> RunHash(const HashArguments& arguments) {
  TW_RETURN_IF_ERROR(CheckRankingName(arguments.output));
  TW_RETURN_IF_ERROR(CheckWritable(arguments.output));
  const Result<std::string> bytes = ReadFile(arguments.path);
  TW_RETURN_IF_ERROR(bytes);
  const Result<hashlab::Ranking> ranking = RankWithProgress(*bytes, arguments);
  TW_RETURN_IF_ERROR(ranking);
  for (const std::string& warning : ranking->warnings) Warn(warning);
  const Result<std::string> output = FormatRanking(*ranking, arguments);
  TW_RETURN_IF_ERROR(output);
  TW_RETURN_IF_ERROR(WriteFile(arguments.output, *output));
  return 0;
}

Command MakeHashCommand() {
  const auto arguments = std::make_shared<HashArguments>();
  hashlab::RankOptions& options = arguments->options;
  return {
      .name = "hash",
      .summary = "Rank hash functions on your own keys",
      .options =
          {
              {"KEYS", "", "A file with one key a line, or a .tw profile",
               Store(&arguments->path), true},
              {"--keys", "text|int|code-entry",
               "What a key is (default: text, or code-entry for a profile)",
               StoreChoice(&options.key_type, {"text", "int", "code-entry"})},
              {"--hash", "NAME,...",
               "Only these of tickwell, abseil, xxh3, std, fnv1a, java, lua, "
               "identity and v8-xor",
               StoreCommaList(&options.hashes)},
              {"--plugin", "LIB.so:SYMBOL",
               "Add uint64_t SYMBOL(const void* key, size_t size)",
               Store(&options.plugins)},
              {"--table", "chained|linear|quadratic|group",
               "Judge and time each hash in a table of this kind (default: for "
               "any table)",
               StoreInTable(&options.table, &TableModel::scheme,
                            TableModel::kSchemeNames)},
              {"--index", "low|high|modulo",
               "How that table picks a bucket from the hash (default: low)",
               StoreInTable(&options.table, &TableModel::index,
                            TableModel::kIndexNames)},
              {"--bits", "N",
               "The width of the hash: only its low N bits are used",
               StoreNumber(&options.bits, 1, 64)},
              {"-o,--output", "OUT",
               "The file to write, a page if it ends in .html (default: "
               "standard output)",
               Store(&arguments->output)},
              {"--json", "", "Print JSON", Store(&arguments->json)},
          },
      .run = [arguments] { return RunHash(*arguments); },
  };
}

const Registration kHashCommand(MakeHashCommand);

}  // namespace
}  // namespace tickwell::cli
