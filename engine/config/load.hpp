// From JSON to Config and back.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/config/config.hpp"
#include "engine/support/json.hpp"

namespace gpsr {

/// Where settings were written.
struct Origin {
  std::string place;             ///< Starts each message about them: a file's name, or an option.
  std::filesystem::path folder;  ///< What their paths are relative to. Empty is the working directory.
};

/// Throws InputError.
[[noreturn]] void fail(const Origin& origin, const std::string& message);

/// One key, set on top of a document.
struct Override {
  std::string key;    ///< Dotted. A section takes an object, and changes only the keys that it names.
  std::string value;  ///< JSON, or else taken as a string.
  Origin origin{"--set", {}};
  bool verbatim = false;  ///< The value is a string even where it looks like JSON.
};

/// Splits "KEY=VALUE". Throws InputError if it is not of that form.
Override parse_override(std::string_view assignment);

/// `base`, then the preset if any names one, then the document, then each override in turn.
/// Throws InputError on an unknown key or a bad value. `data.path` may be left empty.
Config make_config(const Json& document, const Origin& origin, std::span<const Override> overrides = {},
                   const Config& base = {});

/// The same with an empty document.
Config make_config(std::span<const Override> overrides, const Config& base = {});

/// The same with the document in a file, which must come to name the data.
Config load_config(const std::filesystem::path& path, std::span<const Override> overrides = {},
                   const Config& base = {});

/// Every key, with paths made absolute. make_config gives the same Config back from it.
Json config_to_json(Config config);

/// The same as text, and back.
std::string config_text(const Config& config);
Config config_from_text(const std::string& text, const Origin& origin);

/// The value of a dotted key. It is added if it is missing.
Json& value_at(Json& config, std::string key);

std::vector<std::string> config_keys();

}  // namespace gpsr
