// Dates and times as people and programs spell them.
#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/data/options.hpp"

namespace gpsr {

inline constexpr double kSecondsPerDay = 86400;

/// Each function gives NaN for a cell that is no such thing.
class DateParser {
 public:
  /// Seconds since 1970, in UTC where the cell names its offset. A time of day may follow the date. `order` is for
  /// dates that neither start with a year of four digits nor name their month. Without one, those are not read.
  double date(std::string_view cell, std::optional<DateOrder> order);

  /// In any order.
  bool is_date(std::string_view cell);

  /// Seconds, of a time of day or of a duration such as "36:00:00" or "1 days 12:00:00".
  double time(std::string_view cell);

 private:
  double read_day(std::string_view cell, std::optional<DateOrder> order);
  double read_time(std::string_view cell);
  template <class Value, class... More>
  bool reads(std::string_view text, const char* format, Value& value, More&... more);

  std::istringstream stream_;
  std::unordered_map<std::string, double> days_[4];  ///< Without an order, and for each.
  std::unordered_map<std::string, double> times_;
};

bool is_date_or_time(std::string_view cell);

/// As "2023-12-01".
std::string day_of(double seconds);

}  // namespace gpsr
