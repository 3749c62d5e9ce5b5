// How each kind of config value goes between JSON and a member of Config.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/config/config.hpp"
#include "engine/support/json.hpp"

namespace gpsr::fields {

/// Its message continues a sentence that starts with the key: "must be true or false, not 3".
class BadValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Refers to its member, which must outlive it. What `write` gives, `read` takes back unchanged.
struct Field {
  std::function<void(const Json&)> read;  ///< Throws BadValue.
  std::function<void(Json&)> write;
  enum class Kind : std::uint8_t { kValue, kText, kTextOrList, kPath } kind = Kind::kValue;
};

/// The numbers allowed, ends included unless `above` is set.
struct Range {
  double least = 0;
  double most = kInfinity;
  bool above = false;  ///< `least` itself is not allowed.
};
inline constexpr Range kShare{0, 1};
inline constexpr Range kPositiveShare{0, 1, true};
inline constexpr Range kPositive{.above = true};
inline constexpr Range kNotNegative{};

Field flag(bool& member);
Field whole(int& member, Range range);
/// "auto" is none.
Field whole_or_auto(std::optional<int>& member, Range range);
/// The same, where "auto" leaves `member` at `least`.
Field whole_or_auto(int& member, bool& is_auto, int least, Range range);
Field number_or_auto(std::optional<double>& member, Range range);
Field number(double& member, Range range);

// For these, null is none.
Field whole(std::optional<std::int64_t>& member, Range range);
Field number(std::optional<double>& member, Range range);
Field seed(std::optional<std::uint64_t>& member);
Field text(std::optional<std::string>& member);
Field column_or_number(std::variant<std::monostate, std::string, double>& member, Range range);
Field texts(std::optional<std::vector<std::string>>& member);
Field path(std::filesystem::path& member);
Field path(std::optional<std::filesystem::path>& member);
Field preset(std::optional<std::string>& member);

Field text_or_auto(std::optional<std::string>& member);
/// One of the `allowed` characters, "tab", "space" or "auto".
Field character(std::optional<char>& member, std::string allowed);
// These may name the definitions, which must have been read before them.
Field function_weights(FunctionWeights& member, const Definitions& definitions);
Field function_costs(Limits& member, const Definitions& definitions);
Field forbidden_nesting(Limits& member, const Definitions& definitions);

/// A name, or a list of them.
Field target(DataConfig& member);
Field units(UnitsConfig& member);
Field definitions(Definitions& member);
/// A list of names, which may be empty.
Field names(std::vector<std::string>& member);
/// [low, high], where null leaves an end open.
Field interval(Interval& member);
Field named_intervals(std::vector<std::pair<std::string, Interval>>& member);

Field device(DeviceChoice& member);

/// One of `names`, which is known by its place in them.
Field choice(std::vector<std::string> names, std::function<int()> get, std::function<void(int)> set);

/// `names` are in the order of the enumerators.
template <class Enum>
Field choice(Enum& member, std::vector<std::string> names) {
  return choice(
      std::move(names), [&member] { return static_cast<int>(member); },
      [&member](int index) { member = static_cast<Enum>(index); });
}

template <class Enum>
Field choice_or_auto(std::optional<Enum>& member, std::vector<std::string> names) {
  names.insert(names.begin(), "auto");
  return choice(
      std::move(names), [&member] { return member ? static_cast<int>(*member) + 1 : 0; },
      [&member](int index) { member = index == 0 ? std::nullopt : std::optional(static_cast<Enum>(index - 1)); });
}

}  // namespace gpsr::fields
