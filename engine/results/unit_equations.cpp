#include "engine/results/unit_equations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/data/units/parse.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// A smaller exponent is rounding, as is left of 3 * 0.3333333 - 1.
constexpr double kUnitTolerance = 1e-6;

bool is_negligible_power(double exponent) { return std::abs(exponent) < kUnitTolerance; }

bool are_same_unit(const Unit& a, const Unit& b) {
  return is_negligible_power(std::log(a.scale / b.scale)) &&
         std::ranges::equal(a.dimension, b.dimension, [](double p, double q) { return is_negligible_power(p - q); });
}

}  // namespace

UnitProduct times_power(UnitProduct a, const UnitProduct& b, double exponent) {
  for (const auto& [key, power] : b) {
    a[key] += exponent * power;
    if (is_negligible_power(a[key])) a.erase(key);
  }
  return a;
}

UnitVocabulary::UnitVocabulary(std::span<const Unit> columns) : columns_(columns) {
  for (const Unit& column : columns) {
    UnitProduct product;
    for (const auto& [word, exponent] : parse_unit_factors(column.text)) {
      if (!are_same_unit(word, Unit())) product = times_power(std::move(product), {{key_of(word), 1}}, exponent);
    }
    products_.push_back(std::move(product));
  }
}

/// Two spellings of one unit, such as h and hr, are one word.
int UnitVocabulary::key_of(const Unit& word) {
  const auto is_it = [&](const Unit& known) { return are_same_unit(known, word) && known.offset == word.offset; };
  const auto place = std::ranges::find_if(words_, is_it) - words_.begin();
  if (place == std::ssize(words_)) words_.push_back(word);
  return kFirstKnownUnit + static_cast<int>(place);
}

Unit UnitVocabulary::unit_of(const UnitProduct& product) const {
  Unit unit;
  std::vector<std::string> above;
  std::vector<std::string> below;
  for (const auto& [key, exponent] : product) {
    const Unit& word = words_[key - kFirstKnownUnit];
    for (std::size_t i = 0; i < unit.dimension.size(); ++i) unit.dimension[i] += exponent * word.dimension[i];
    unit.scale *= std::pow(word.scale, exponent);
    std::string text = is_negligible_power(exponent - 1) ? word.text : fmt::format("{}^{:.6g}", word.text, exponent);
    if (word.text == "ms" && exponent < 0) text.replace(0, 2, "msec");  // Or it would look like m/s.
    if (is_digit(word.text.front())) text = fmt::format("({})", text);
    (exponent > 0 ? above : below).push_back(std::move(text));
  }
  above.insert(above.end(), below.begin(), below.end());
  unit.text = fmt::format("{}", fmt::join(above, " "));
  return unit;
}

bool UnitVocabulary::is_one(const UnitProduct& product) const { return are_same_unit(unit_of(product), Unit()); }

std::string UnitVocabulary::text_of(const UnitProduct& product) const {
  const Unit unit = unit_of(product);
  if (are_same_unit(unit, Unit())) return "1";
  // The target's spelling goes first. A column of the same words goes before one that is only equal, as K is to °C.
  for (const bool by_words : {true, false}) {
    for (std::size_t i = columns_.size(); i-- > 0;) {
      const bool is_equal = by_words ? times_power(product, products_[i], -1).empty()
                                     : are_same_unit(unit, columns_[i]) && columns_[i].offset == 0;
      if (is_equal) return columns_[i].text;
    }
  }
  // Base units are shorter where words cancel, as in N kg^-1 m^-1.
  const auto bases = std::ssize(unit.dimension) - std::ranges::count_if(unit.dimension, is_negligible_power);
  const bool is_coherent = is_negligible_power(std::log(unit.scale));
  return is_coherent && bases < std::ssize(product) ? dimension_text(unit.dimension) : unit.text;
}

bool UnitEquations::add(const UnitProduct& a, const UnitProduct& b) {
  UnitProduct ratio = reduced(times_power(a, b, -1));
  if (!has_unknowns(ratio)) return vocabulary_->is_one(ratio);
  const auto [unknown, exponent] = *ratio.begin();
  ratio.erase(ratio.begin());
  solved_[unknown] = times_power({}, ratio, -1 / exponent);
  for (auto& [key, value] : solved_) value = reduced(value);
  return true;
}

UnitProduct UnitEquations::reduced(const UnitProduct& product) const {
  UnitProduct result;
  for (const auto& [key, exponent] : product) {
    const auto known = solved_.find(key);
    result = times_power(std::move(result), known == solved_.end() ? UnitProduct{{key, 1}} : known->second, exponent);
  }
  return result;
}

}  // namespace gpsr
