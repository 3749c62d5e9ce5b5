#include "engine/data/units/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "engine/data/units/database.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

struct UnitWords {
  std::string_view words;  ///< With a space between each two.
  const char* meaning;
};

/// Words that UDUNITS lacks, or reads as nobody means them, and their meaning in its syntax.
constexpr UnitWords kUnitSpellings[] = {
    {"dB dBA dBm dBV Np pH unit units none unitless dimensionless ratio fraction", "1"},
    {"wt% vol% mol% at% %RH pct", "percent"},
    {"‰ permil", "0.001"},
    {"deg degs º", "degree"},
    {"rev revs", "cycle"},
    {"RPM", "rpm"},
    {"oC ºC", "degC"},
    {"ºF", "degF"},
    {"mins", "min"},
    {"hrs", "h"},
    {"wk", "week"},
    {"y yrs", "year"},
    {"bpm", "1/min"},
    {"M molar", "mol/L"},
    {"Da dalton", "u"},
    {"Kg kgs", "kg"},
    {"Km", "km"},
    {"lbs", "lb"},
    {"mph", "mi/h"},
    {"kph kmh", "km/h"},
    {"kn", "knot"},
    {"nmi", "nautical_mile"},
    {"pc", "parsec"},
    {"ly", "light_year"},
    {"Nm", "N m"},
    {"dyn", "dyne"},
    {"Wh", "W h"},
    {"Ah", "A h"},
    {"P", "poise"},
    {"G", "gauss"},
};

/// Words with two common meanings, and what to write instead.
constexpr UnitWords kAmbiguousUnits[] = {
    {"a", "yr or are"},
    {"au AU", "astronomical_unit, or a.u. for arbitrary units"},
    {"gal", "gallon or cm/s^2"},
    {"oz", "avoirdupois_ounce or fluid_ounce"},
    {"ton tons", "tonne or short_ton"},
    {"gr", "g or grain"},
    {"kt", "knot or kilotonne"},
    {"cps", "1/s or rps"},
    {"ppt", "‰ or 1e-12"},
    {"mil mils", "1e-3 in or mrad"},
    {"MM", "mm or mM"},
    {"MG", "mg or megagauss"},
    {"PA", "Pa or petaampere"},
    {"PS", "metric_horsepower or petasiemens"},
};

constexpr std::string_view kSymbolPrefixes[] = {"P", "T", "G", "M", "k", "h", "d", "c",
                                                "m", "u", "µ", "μ", "n", "p", "f", "a"};
constexpr std::string_view kNamePrefixes[] = {"peta",  "tera",  "giga",  "mega", "kilo", "hecto", "deci",
                                              "centi", "milli", "micro", "nano", "pico", "femto", "atto"};

/// UDUNITS allows a prefix on any unit, and so reads "ct" as a centitonne and "pa" as a picoare.
constexpr std::string_view kPrefixedSymbols =
    "m g s sec A K mol cd rad sr Hz N Pa J W C V F \u03A9 \u2126 ohm Ohm S Wb T H lm lx kat Bq Gy Sv L l eV bar cal Ci "
    "St Torr torr yr VA Oe M Da pc Nm Wh Ah P G";

const char* meaning_among(std::span<const UnitWords> table, std::string_view word) {
  const auto row = std::ranges::find_if(table, [&](const UnitWords& known) { return is_among(word, known.words); });
  return row == table.end() ? nullptr : row->meaning;
}

std::optional<Unit> plain_unit(const std::string& word) {
  if (const char* const meaning = meaning_among(kUnitSpellings, word)) return read_with_udunits(meaning);
  return is_in_udunits(word) ? read_with_udunits(word) : std::nullopt;
}

/// `carrier` is a unit of scale 1 on which UDUNITS knows the prefix.
std::optional<Unit> with_prefix(std::string_view prefix, const char* carrier, const std::string& stem) {
  std::optional<Unit> unit = plain_unit(stem);
  const std::optional<Unit> factor = read_with_udunits(std::string(prefix) + carrier);
  if (!unit || !factor || unit->offset != 0) return std::nullopt;
  unit->scale *= factor->scale;
  return unit;
}

std::optional<Unit> prefixed_unit(const std::string& word) {
  for (const std::string_view prefix : kSymbolPrefixes) {
    if (word.starts_with(prefix) && is_among(word.substr(prefix.size()), kPrefixedSymbols))
      return with_prefix(prefix, "mol", word.substr(prefix.size()));
  }
  for (const std::string_view prefix : kNamePrefixes) {
    if (fold(word).starts_with(prefix)) return with_prefix(prefix, "mole", word.substr(prefix.size()));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Unit> unit_named(const std::string& word) {
  if (meaning_among(kAmbiguousUnits, word) != nullptr) return std::nullopt;
  std::optional<Unit> unit = plain_unit(word);
  if (!unit) unit = prefixed_unit(word);
  if (unit) unit->text = word;
  return unit;
}

std::string why_no_unit(const std::string& word) {
  if (const char* const choices = meaning_among(kAmbiguousUnits, word))
    return fmt::format("{} has two meanings. Write {}", quote(word), choices);
  if (is_among(word, "since after from")) return "a unit has no origin. Leave that out";
  return fmt::format("{} is no unit that gpsr knows. Mind the case, part units by spaces, and give 1 for a pure number",
                     quote(word));
}

}  // namespace gpsr
