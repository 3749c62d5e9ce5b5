// JSON as people write it.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace gpsr {

using Json = nlohmann::ordered_json;

inline constexpr int kMaxJsonDepth = 32;
inline constexpr std::size_t kMaxJsonBytes = std::size_t{16} << 20;

/// Allows comments (`//`, `/* */`, `#`), a comma after a last item, and a Markdown fence. Throws InputError, which
/// starts with `place`, on bad syntax and on a key that an object has twice.
Json parse_json(const std::string& text, const std::string& place);

/// The same for a file in any encoding that data files may have.
Json read_json(const std::filesystem::path& path);

/// Bytes that are not UTF-8, as a path may have, are replaced.
std::string dump(const Json& value, int indent = -1);
/// The same, indented and with a last line end.
std::string json_text(const Json& value);

}  // namespace gpsr
