#include "engine/support/json.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "engine/support/lines.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// "place:line:column" of a byte.
std::string locate(const std::string& place, std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto characters = std::ranges::count_if(line, [](char c) { return (c & 0xC0) != 0x80; });
  return fmt::format("{}:{}:{}", place, std::ranges::count(before, '\n') + 1, characters + 1);
}

struct ConfigStream : rapidjson::StringStream {
  using GenericStringStream::GenericStringStream;
};

/// RapidJSON calls this between tokens. It knows the other comments and trailing commas itself.
void SkipWhitespace(ConfigStream& stream) {  // NOLINT(readability-identifier-naming): the name is RapidJSON's.
  for (const char*& at = stream.src_;; at += *at == '\xC2' ? 2 : std::strcspn(at, "\n")) {
    at += std::strspn(at, " \t\r\n");
    if (*at != '#' && std::strncmp(at, "```", 3) != 0 && std::strncmp(at, "\u00A0", 2) != 0) return;
  }
}

/// Leaves each number as it is spelled.
struct StrictWriter : rapidjson::Writer<rapidjson::StringBuffer> {
  using Writer::Writer;
  bool RawNumber(const char* digits, rapidjson::SizeType size, bool /*copy*/) {  // NOLINT: as above, and it hides one.
    return RawValue(digits, size, rapidjson::kNumberType);
  }
};

/// The library's message, or a hint where its words do not show the way out.
const char* explain(rapidjson::ParseErrorCode code) {
  switch (code) {
    case rapidjson::kParseErrorValueInvalid:
      return "Expected a number, true, false, null, or text in straight double quotes.";
    case rapidjson::kParseErrorObjectMissName:
      return "Expected a key in straight double quotes.";
    case rapidjson::kParseErrorStringEscapeInvalid:
      return R"(A closing quote is missing, or a backslash is not written as \\. Paths may use /.)";
    case rapidjson::kParseErrorUnspecificSyntaxError:
      return "A comment is malformed or never ends.";
    default:
      return rapidjson::GetParseError_En(code);
  }
}

std::string strict_json(const std::string& text, const std::string& place) {
  using namespace rapidjson;
  ConfigStream stream(text.c_str());
  StringBuffer strict;
  StrictWriter writer(strict);
  const ParseResult result =
      Reader().Parse<kParseCommentsFlag | kParseTrailingCommasFlag | kParseNumbersAsStringsFlag | kParseIterativeFlag>(
          stream, writer);
  if (result.Code() == kParseErrorDocumentEmpty && stream.Peek() == 0) throw InputError(place + ": the file is empty.");
  if (!result.IsError()) return strict.GetString();
  throw InputError(fmt::format("{}: not valid JSON. {}", locate(place, text, result.Offset()), explain(result.Code())));
}

}  // namespace

Json parse_json(const std::string& text, const std::string& place) {
  struct Object {
    std::set<std::string> keys;
    std::string current;
  };
  std::vector<Object> open;
  const auto check = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > kMaxJsonDepth) throw InputError(fmt::format("{}: nested more than {} deep.", place, kMaxJsonDepth));
    if (event == Json::parse_event_t::object_start) open.emplace_back();
    if (event == Json::parse_event_t::object_end) open.pop_back();
    if (event != Json::parse_event_t::key) return true;
    open.back().current = value.get<std::string>();
    if (open.back().keys.insert(open.back().current).second) return true;
    std::string key;
    for (const Object& object : open) key += (key.empty() ? "" : ".") + object.current;
    throw InputError(fmt::format("{}: {} is given twice. Keep one.", place, quote(key)));
  };
  try {
    return Json::parse(strict_json(text, place), check);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("{}: not valid JSON: {}.", place, excerpt(cause.substr(cause.find("] ") + 2))));
  }
}

Json read_json(const std::filesystem::path& path) {
  LineReader lines(path);
  std::string text;
  while (const std::optional<std::string_view> line = lines.next()) {
    text.append(*line).push_back('\n');
    if (text.size() > kMaxJsonBytes) {
      throw InputError(fmt::format("{}: larger than {} MiB, the limit for JSON.", path.string(), kMaxJsonBytes >> 20));
    }
  }
  return parse_json(text, path.string());
}

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string json_text(const Json& value) { return dump(value, 2) + "\n"; }

}  // namespace gpsr
