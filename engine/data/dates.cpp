#include "engine/data/dates.hpp"

#define ONLY_C_LOCALE 1  // Months are in English, whatever the locale.
#include <date/date.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/support/strings.hpp"
#include "kernels/function_info.hpp"

namespace gpsr {
namespace {

/// The numbers and the month's name, each after one space, without a weekday or the "th" of "4th".
std::string fields_of(std::string_view text) {
  const std::string lower = fold(text);
  const auto kind_of = [](char c) {
    return is_digit(c) ? 1 : std::string_view(" -/.,'").find(c) == std::string::npos ? 2 : 0;
  };
  std::string fields;
  for (auto first = lower.begin(), last = first; first != lower.end(); first = last) {
    last = std::find_if(first, lower.end(), [&](char c) { return kind_of(c) != kind_of(*first); });
    const std::string_view field(first, last);
    if (kind_of(*first) == 0 || is_among(field, "st nd rd th of t at") ||
        is_among(field.substr(0, 3), "mon tue wed thu fri sat sun"))
      continue;
    fields.append(" ").append(field == "sept" ? "sep" : field);
  }
  return fields;
}

/// The library parses through a stream, which takes microseconds. In a long column, days and times of day recur.
template <class Read>
double remembered(std::unordered_map<std::string, double>& known, std::string_view text, Read read) {
  constexpr std::size_t kMostKnown = 100'000;
  if (known.size() > kMostKnown) known.clear();
  const auto [entry, is_new] = known.try_emplace(std::string(text));
  if (is_new) entry->second = read();
  return entry->second;
}

}  // namespace

template <class Value, class... More>
bool DateParser::reads(std::string_view text, const char* format, Value& value, More&... more) {
  stream_.clear();
  stream_.str(std::string(text));
  return !date::from_stream(stream_, format, value, more...).fail() && stream_.rdbuf()->in_avail() <= 0;
}

double DateParser::date(std::string_view cell, std::optional<DateOrder> order) {
  const std::size_t colon = cell.find(':');
  const std::size_t end = colon == std::string::npos ? cell.size() : cell.find_last_not_of("0123456789", colon - 1) + 1;
  const std::string_view day = cell.substr(0, end);
  const double start =
      remembered(days_[order ? 1 + static_cast<int>(*order) : 0], day, [&] { return read_day(day, order); });
  const double seconds = end == cell.size() || std::isnan(start) ? 0 : time(cell.substr(end));
  return seconds < 1.5 * kSecondsPerDay ? start + seconds : kNaN;  // With an offset, it may pass a day.
}

double DateParser::time(std::string_view cell) {
  return remembered(times_, cell, [&] { return read_time(cell); });
}

double DateParser::read_day(std::string_view cell, std::optional<DateOrder> order) {
  const std::string fields = fields_of(cell);
  const auto day_by = [&](std::initializer_list<const char*> formats) {
    for (const char* format : formats) {
      date::fields<std::chrono::seconds> read;
      if (!reads(fields, format, read)) continue;
      const date::year_month_day day =
          std::string_view(format).find("%d") == std::string::npos ? read.ymd.year() / read.ymd.month() / 1 : read.ymd;
      if (day.ok() && day.year() >= date::year(1000))
        return date::sys_days(day).time_since_epoch().count() * kSecondsPerDay;
    }
    return kNaN;
  };
  // A space in a format also matches none, and "12024" is no month of a year.
  const auto count = std::ranges::count(fields, ' ');
  if (count == 2 && cell.find_first_of(".,") == std::string::npos)
    return day_by({" %Y %m", " %m %Y", " %b %Y", " %Y %b"});
  if (count != 3 || (order && fields.end()[-2] == ' ')) return kNaN;  // As the version 1.2.3.
  if (!order) return day_by({" %Y %m %d", " %d %b %Y", " %b %d %Y", " %Y %b %d", " %d %b %y", " %b %d %y"});
  if (order == DateOrder::kYearFirst) return day_by({" %y %m %d"});
  return order == DateOrder::kDayFirst ? day_by({" %d %m %Y", " %d %m %y"}) : day_by({" %m %d %Y", " %m %d %y"});
}

bool DateParser::is_date(std::string_view cell) {
  const std::optional<DateOrder> orders[] = {{}, DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst};
  return std::ranges::any_of(orders, [&](auto order) { return !std::isnan(date(cell, order)); });
}

double DateParser::read_time(std::string_view cell) {
  std::string text = fold(cell);
  double days = 0;
  if (const std::size_t unit = text.find(" day"); unit != std::string::npos) {
    if (!(std::istringstream(text) >> days)) return kNaN;
    text = text.substr(std::min(text.find_first_of("0123456789", unit), text.size()));
    if (text.empty() && (cell.ends_with("day") || cell.ends_with("days"))) return days * kSecondsPerDay;
  }
  for (const std::string_view utc : {"z", " utc", " gmt"}) {
    if (text.ends_with(utc)) text.resize(text.size() - utc.size());
  }
  std::ranges::replace(text, ',', '.');
  // The library overflows on seconds of twelve digits, and on a minus sign without an offset's hours.
  const auto digits_after = [&](std::size_t at) {
    return at == std::string::npos ? 2 : std::strspn(&text[at + 1], "0123456789");
  };
  if (digits_after(text.find(':', text.find(':') + 1)) > 2 || digits_after(text.find('-')) < 2) return kNaN;
  for (const char* format :
       {"%6H:%M:%S", "%6H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S %Ez", "%H:%M:%S %z", "%H:%M %Ez", "%H:%M %z"}) {
    date::fields<std::chrono::nanoseconds> read;
    std::chrono::minutes offset{};
    std::string* const no_zone = nullptr;
    std::chrono::minutes* const to_offset = &offset;
    if (reads(text, format, read, no_zone, to_offset) && read.tod.minutes().count() < 60 &&
        read.tod.seconds().count() <= 60) {
      return days * kSecondsPerDay + std::chrono::duration<double>(read.tod.to_duration() - offset).count();
    }
  }
  return kNaN;
}

bool is_date_or_time(std::string_view cell) {
  DateParser parser;
  return parser.is_date(cell) || !std::isnan(parser.time(cell));
}

std::string day_of(double seconds) {
  return date::format("%F", date::sys_days(date::days(static_cast<int>(std::floor(seconds / kSecondsPerDay)))));
}

}  // namespace gpsr
