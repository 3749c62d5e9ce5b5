// UDUNITS gives each word its meaning, but its grammar is not used: that reads m^0.5 as half of m^0 and J/mol K as
// J K/mol, and does not say where a mistake is.
#include "engine/data/units/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "engine/data/units/names.hpp"
#include "engine/formula/parse.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

using UnitFactors = std::vector<UnitFactor>;
using UnitMarks = std::initializer_list<std::string_view>;

constexpr std::string_view kSuperscriptDigits[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
/// The characters beyond ASCII's letters that a word may hold. Ohm and angstrom have two code points each.
constexpr std::string_view kUnitLetters[] = {"_", "%", "‰", "°",      "º",      "µ",      "μ",
                                             "℃", "℉", "π", "\u03A9", "\u2126", "\u00C5", "\u212B"};

/// Words that hold a point or a digit, and pairs of words that are no product. Each with the word that it means.
constexpr std::pair<std::string_view, std::string_view> kUnitPhrases[] = {
    {"arb. units", "unit"}, {"arb. unit", "unit"}, {"arb. u.", "unit"}, {"a.u.", "unit"}, {"A.U.", "unit"},
    {"a.u", "unit"},        {"dB(A)", "dBA"},      {"wt.%", "%"},       {"wt %", "%"},    {"vol.%", "%"},
    {"vol %", "%"},         {"at.%", "%"},         {"at %", "%"},       {"mol %", "%"},   {"% RH", "%"},
    {"cmH2O", "cmH2O"},     {"mm Hg", "mmHg"},
};

UnitFactors raised(UnitFactors factors, double exponent) {
  for (UnitFactor& factor : factors) factor.exponent *= exponent;
  return factors;
}

/// product = term {times term} {over term}, term = [number [exponent]] [(word | "(" product ")") [exponent]].
class UnitParser {
 public:
  UnitParser(std::string_view text, std::string_view noun) : text_(text), noun_(noun) {}

  UnitFactors unit() {
    if (text_.size() > kMaxUnitBytes) fail(kMaxUnitBytes, fmt::format("it is longer than {} bytes", kMaxUnitBytes));
    if (is_among(trim(text_), "- -- – — −")) return {};
    if (text_.starts_with("in ") && letter_at(3) > 0 && text_ != "in Hg")
      fail(0, R"(this may be the word "in" or inches. Leave it out, or write inch)");
    UnitFactors factors = product(0);
    if (at_ < text_.size()) fail(at_, "this bracket was not opened");
    return factors;
  }

 private:
  [[noreturn]] void fail(std::size_t position, std::string_view cause) const {
    fail_at_character(text_, position, noun_, cause);
  }

  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool is_at_end() const { return at_ == text_.size() || peek() == ')' || peek() == ']'; }

  bool take(std::string_view mark) {
    if (!text_.substr(at_).starts_with(mark)) return false;
    at_ += mark.size();
    return true;
  }

  bool take_any(UnitMarks marks) {
    return std::ranges::any_of(marks, [&](std::string_view mark) { return take(mark); });
  }

  void skip_spaces() {
    while (take_any({" ", "\t", "\u00A0", "\u2009", "\u202F"})) {
    }
  }

  /// Its bytes, or 0 if no letter is there.
  [[nodiscard]] std::size_t letter_at(std::size_t position) const {
    const std::string_view rest = text_.substr(std::min(position, text_.size()));
    if (!rest.empty() && ((rest[0] >= 'a' && rest[0] <= 'z') || (rest[0] >= 'A' && rest[0] <= 'Z'))) return 1;
    const auto* const letter = std::ranges::find_if(kUnitLetters, [&](auto known) { return rest.starts_with(known); });
    return letter == std::end(kUnitLetters) ? 0 : letter->size();
  }

  UnitFactors product(int depth) {
    if (depth > kMaxUnitNesting) fail(at_ - 1, fmt::format("brackets are nested more than {} deep", kMaxUnitNesting));
    skip_spaces();
    UnitFactors factors = peek() == '/' || text_.substr(at_).starts_with("per ") ? UnitFactors() : term(depth);
    bool has_divided = false;
    for (skip_spaces(); !is_at_end(); skip_spaces()) {
      const std::size_t start = at_;
      const bool divides = take_any({"/", "∕", "per "});
      if (!divides) take_times();
      if (divides && is_digit(peek()) && start > 0 && is_digit(text_[start - 1]) && start == exponent_end_)
        fail(start, "a fraction in an exponent needs brackets, as in m^(1/2)");
      const UnitFactors next = raised(term(depth), divides ? -1 : 1);
      if (has_divided && !divides)
        fail(start, "this may be above the fraction bar or below it. Add brackets, as in J/(mol K)");
      factors.insert(factors.end(), next.begin(), next.end());
      has_divided = divides;
    }
    return factors;
  }

  /// A space will do as well, except before a number.
  void take_times() {
    if (take_any({"*", "·", "⋅", "∙", "×"})) return;
    if (peek() == '.' || (peek() == '-' && letter_at(at_ + 1) > 0)) ++at_;
    if (is_digit(peek())) fail(at_, "a number must come first. An exponent is written as in m^2");
  }

  UnitFactors term(int depth) {
    skip_spaces();
    UnitFactors factors;
    if (is_digit(peek())) {
      factors.push_back(multiplier());
      skip_spaces();
      if ((letter_at(at_) == 0 && peek() != '(') || text_.substr(at_).starts_with("per ")) return factors;
    }
    const std::size_t start = at_;
    const UnitFactors base = take_any({"(", "["}) ? bracketed(depth) : UnitFactors{{word()}};
    const bool is_ms = text_.substr(start, at_ - start) == "ms";
    const double power = exponent(true);
    if (is_ms && power < 0) fail(start, "this may mean metres and seconds or milliseconds. Write m/s or 1/ms");
    for (const UnitFactor& factor : raised(base, power)) {
      check_exponent(factor.exponent, start);
      factors.push_back(factor);
    }
    return factors;
  }

  UnitFactors bracketed(int depth) {
    const std::size_t open = at_ - 1;
    if (take(text_[open] == '(' ? "-)" : "-]")) return {};
    UnitFactors factors = product(depth + 1);
    if (!take(text_[open] == '(' ? ")" : "]")) fail(open, "this bracket is not closed");
    return factors;
  }

  /// Such as the 100 of L/100 km, or 10^-3.
  UnitFactor multiplier() {
    const std::size_t start = at_;
    const double value = number(std::chars_format::general);
    if (value == 0) fail(start, "a unit cannot be 0 times another. Give 1 for a pure number");
    const std::string text(text_.substr(start, at_ - start));
    return {{.text = text, .scale = value}, exponent(false)};
  }

  std::string_view letters() {
    const std::size_t start = at_;
    while (letter_at(at_) > 0) at_ += letter_at(at_);
    return text_.substr(start, at_ - start);
  }

  Unit word() {
    const std::size_t start = at_;
    for (const auto& [phrase, meaning] : kUnitPhrases) {
      if (letter_at(at_ + phrase.size()) == 0 && take(phrase)) return named(std::string(meaning), start);
    }
    std::string name(letters());
    if (name.empty()) fail(start, "a unit should stand here, such as m, or 1 for a pure number");
    if (is_among(fold(name), "deg degree degrees ° º")) name = kind_of_degree().value_or(name);
    return named(name, start);
  }

  [[nodiscard]] Unit named(const std::string& name, std::size_t position) const {
    const std::optional<Unit> unit = unit_named(name);
    if (!unit) fail(position, why_no_unit(name));
    return *unit;
  }

  /// "deg C" is no angle times a coulomb, and "deg N" none times a newton.
  std::optional<std::string> kind_of_degree() {
    const std::size_t start = at_;
    take(".");
    skip_spaces();
    const std::string name = fold(letters());
    if (is_among(name, "c celsius centigrade")) return "°C";
    if (is_among(name, "f fahrenheit")) return "°F";
    if (is_among(name, "k kelvin")) return "K";
    if (is_among(name, "r rankine")) return "°R";
    if (is_among(name, "n s e w north south east west")) return "deg";
    at_ = start;
    return std::nullopt;
  }

  /// 1 if there is none. With `may_be_bare`, also as in m2 and s-1.
  double exponent(bool may_be_bare) {
    const std::size_t start = at_;
    skip_spaces();
    const bool is_marked = take_any({"^", "**"});
    if (is_marked) {
      skip_spaces();
    } else {
      at_ = start;
      const bool has_sign = take_any({"-", "−"});
      const bool is_bare = may_be_bare && is_digit(peek());
      at_ = start;
      if (!is_bare) return has_sign ? 1 : superscript();
    }
    const double value = take_any({"(", "{"}) ? fraction() : signed_number();
    check_exponent(value, start);
    if (is_marked) exponent_end_ = at_;
    return value;
  }

  void check_exponent(double value, std::size_t position) const {
    if (std::abs(value) > kMaxUnitExponent) fail(position, fmt::format("an exponent is beyond ±{}", kMaxUnitExponent));
  }

  double superscript() {
    const std::size_t start = at_;
    const double sign = take("⁻") ? -1 : 1;
    std::optional<double> value;
    for (const std::string_view* digit = nullptr; digit != std::end(kSuperscriptDigits);) {
      digit = std::ranges::find_if(kSuperscriptDigits, [&](std::string_view known) { return take(known); });
      if (digit != std::end(kSuperscriptDigits))
        value = 10 * value.value_or(0) + static_cast<double>(digit - std::begin(kSuperscriptDigits));
    }
    if (!value && sign < 0) fail(at_, "a number should stand here");
    check_exponent(value.value_or(1), start);
    return sign * value.value_or(1);
  }

  double fraction() {
    const std::size_t open = at_ - 1;
    const double above = signed_number();
    const double below = take("/") ? number(std::chars_format::fixed) : 1;
    if (below == 0) fail(at_ - 1, "this divides by 0");
    if (!take(text_[open] == '(' ? ")" : "}")) fail(open, "this bracket is not closed after its number");
    return above / below;
  }

  double signed_number() {
    if (take_any({"-", "−"})) return -number(std::chars_format::fixed);
    take("+");
    return number(std::chars_format::fixed);
  }

  double number(std::chars_format format) {
    if (!is_digit(peek())) fail(at_, "a number should stand here");
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value, format);
    if (error != std::errc()) fail(at_, "this number is out of range");
    at_ = end - text_.data();
    if (text_[at_ - 1] == '.') --at_;  // As in m2.s-1, where it multiplies.
    return value;
  }

  std::string_view text_;
  std::string_view noun_;
  std::size_t at_ = 0;
  std::size_t exponent_end_ = 0;  ///< Of the last one that followed ^ or **.
};

}  // namespace

std::vector<UnitFactor> parse_unit_factors(std::string_view text, std::string_view noun) {
  return UnitParser(text, noun).unit();
}

Unit parse_unit(std::string_view text, std::string_view noun) {
  const std::vector<UnitFactor> factors = parse_unit_factors(text, noun);
  Unit unit{.text = std::string(trim(text))};
  for (const auto& [part, exponent] : factors) {
    for (std::size_t i = 0; i < unit.dimension.size(); ++i) unit.dimension[i] += exponent * part.dimension[i];
    unit.scale *= std::pow(part.scale, exponent);
  }
  if (!std::isnormal(unit.scale)) fail_at_character(text, 0, noun, "its size in SI units is beyond float64");
  if (factors.size() == 1 && factors[0].exponent == 1) unit.offset = factors[0].unit.offset;
  return unit;
}

}  // namespace gpsr
