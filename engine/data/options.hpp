// What a config says of its data. docs/config.md describes each key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace gpsr {

enum class Missing : std::uint8_t { kError, kDrop };

enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst, kYearFirst };

/// What settles a file that has two readings. Whatever is none is detected.
struct FileFormat {
  std::optional<char> separator;  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal;
  std::optional<std::string> encoding;  ///< A name that iconv knows.
  std::optional<int> header;            ///< The line of the column names. Zero says that there is none.
};

enum class ValidationRows : std::uint8_t { kRandom, kLast };

/// The range of a standard deviation, so that its inverse square is a weight in float64.
inline constexpr double kLeastSigma = 1e-150;
inline constexpr double kMostSigma = 1e150;

struct UnitsConfig {
  bool is_in_header = false;
  std::vector<std::pair<std::string, std::string>> of_columns;  ///< A column's name, and its unit as typed.

  [[nodiscard]] bool is_set() const { return is_in_header || !of_columns.empty(); }
};

/// What the loss needs of the target.
enum class TargetKind : std::uint8_t { kNumber, kYesOrNo, kCount };

struct DataConfig {
  std::filesystem::path path;
  std::optional<std::string> target;
  /// If data.target is a list, its names, and `target` is none. In the run for one of them, none of these is an input.
  std::vector<std::string> targets;
  TargetKind target_kind = TargetKind::kNumber;  ///< It follows from the loss, and has no key.
  std::optional<std::string> group;
  UnitsConfig units;
  std::optional<std::vector<std::string>> inputs;
  std::optional<std::string> weights;
  /// The target's standard deviation: none, a column, or one number.
  std::variant<std::monostate, std::string, double> sigma;
  Missing missing = Missing::kError;
  double validation = 0;  ///< The share of the rows that is held out.
  ValidationRows validation_rows = ValidationRows::kRandom;
  std::optional<int> search_rows;  ///< The most rows that the search sees. None is "auto".
  FileFormat format;
  std::optional<DateOrder> date_order;  ///< None is "auto".

  [[nodiscard]] bool has_sigma() const { return sigma.index() != 0; }
};

}  // namespace gpsr
