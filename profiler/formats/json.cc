#include "profiler/formats/json.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <simdjson.h>

#include <bit>
#include <cmath>
#include <new>
#include <utility>

#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

namespace dom = simdjson::dom;

struct Rejection {
  Json where;
  std::string cause;
};

dom::element Unwrap(Json value) { return std::bit_cast<dom::element>(value); }
Json Wrap(dom::element element) { return std::bit_cast<Json>(element); }

template <typename T>
T As(Json value, const char* expected) {
  T result = {};
  if (Unwrap(value).get(result) != simdjson::SUCCESS) value.Reject(expected);
  return result;
}

// Values do not carry their paths, so that only a failure pays for one. This
// recurses at most kMaxJsonDepth deep.
bool FindPath(dom::element from, Json wanted, std::string& path) {
  if (Wrap(from) == wanted) return true;
  if (from.is_array()) {
    size_t index = 0;
    for (const dom::element child : dom::array(from)) {
      if (FindPath(child, wanted, path)) {
        path.insert(0, fmt::format("[{}]", index));
        return true;
      }
      ++index;
    }
  } else if (from.is_object()) {
    for (const dom::key_value_pair member : dom::object(from)) {
      if (FindPath(member.value, wanted, path)) {
        path.insert(0, fmt::format(".{}", member.key));
        return true;
      }
    }
  }
  return false;
}

// simdjson does not say where a fault is, and RapidJSON does.
std::string DescribeFault(std::string_view text, simdjson::error_code error) {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::DEPTH_ERROR) {
    return fmt::format("the JSON nests deeper than the limit of {}",
                       kMaxJsonDepth);
  }
  rapidjson::MemoryStream stream(text.data(), text.size());
  rapidjson::BaseReaderHandler<> ignore;
  const rapidjson::ParseResult fault =
      rapidjson::Reader()
          .Parse<rapidjson::kParseIterativeFlag |
                 rapidjson::kParseValidateEncodingFlag |
                 rapidjson::kParseNumbersAsStringsFlag>(stream, ignore);
  if (!fault.IsError()) {
    return fmt::format("bad JSON: {}", simdjson::error_message(error));
  }
  return fmt::format("offset {}: bad JSON: {}", fault.Offset(),
                     fault.Offset() >= text.size()
                         ? "the file is cut short"
                         : rapidjson::GetParseError_En(fault.Code()));
}

}  // namespace

bool Json::is_null() const { return Unwrap(*this).is_null(); }
bool Json::is_string() const { return Unwrap(*this).is_string(); }
bool Json::is_number() const { return Unwrap(*this).is_number(); }
bool Json::is_array() const { return Unwrap(*this).is_array(); }

bool Json::Bool() const { return As<bool>(*this, "expected true or false"); }

double Json::Number() const {
  const auto number = As<double>(*this, "expected a number");
  if (std::abs(number) > kMaxWeight) Reject("the number is too large");
  return number;
}

int64_t Json::Integer() const {
  return As<int64_t>(*this, "expected a whole number");
}

size_t Json::Row(size_t rows, std::string_view table) const {
  const int64_t row = Integer();
  if (static_cast<uint64_t>(row) >= rows) {
    Reject(
        fmt::format("{} {} is out of range: there are {}", table, row, rows));
  }
  return row;
}

std::string_view Json::String() const {
  return As<std::string_view>(*this, "expected a string");
}

Json Json::operator[](std::string_view key) const {
  const std::optional<Json> member = Find(key);
  if (!member) Reject(fmt::format("\"{}\" is missing", key));
  return *member;
}

std::optional<Json> Json::Find(std::string_view key) const {
  const auto object = As<dom::object>(*this, "expected an object");
  dom::element member;
  if (object[key].get(member) != simdjson::SUCCESS || member.is_null()) {
    return std::nullopt;
  }
  return Wrap(member);
}

double Json::NumberOr(std::string_view key, double absent) const {
  const std::optional<Json> member = Find(key);
  return member ? member->Number() : absent;
}

std::string_view Json::StringOrEmpty(std::string_view key) const {
  const std::optional<Json> member = Find(key);
  return member ? member->String() : "";
}

void Json::ForEach(absl::FunctionRef<void(Json)> visit) const {
  for (const dom::element child : As<dom::array>(*this, "expected an array")) {
    visit(Wrap(child));
  }
}

std::vector<Json> Json::Elements() const {
  std::vector<Json> elements;
  elements.reserve(As<dom::array>(*this, "expected an array").size());
  ForEach([&](Json element) { elements.push_back(element); });
  return elements;
}

std::vector<Json> Json::Elements(size_t count) const {
  std::vector<Json> elements = Elements();
  if (elements.size() != count) {
    Reject(fmt::format("expected {} values, found {}", count, elements.size()));
  }
  return elements;
}

void Json::Reject(std::string cause) const {
  throw Rejection{*this, std::move(cause)};
}

Result<Profile> DecodeJson(std::string text, std::string_view name,
                           Profile (*read)(Json root)) {
  dom::document document;
  dom::element root;
  {
    dom::parser parser;
    simdjson::error_code error = parser.allocate(text.size(), kMaxJsonDepth);
    if (!error) error = parser.parse_into_document(document, text).get(root);
    if (error) return Fail("{}: {}", name, DescribeFault(text, error));
    std::string().swap(text);
  }
  try {
    return read(Wrap(root));
  } catch (const Rejection& rejection) {
    std::string path;
    FindPath(root, rejection.where, path);
    if (path.empty()) return Fail("{}: {}", name, rejection.cause);
    return Fail("{}: {}: {}", name, path.substr(path[0] == '.' ? 1 : 0),
                rejection.cause);
  }
}

}  // namespace tickwell
