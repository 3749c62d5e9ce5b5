#include "engine/formula/symbols.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::array<std::string_view, 25> kGreek{
    "alpha", "beta",    "gamma", "delta", "epsilon", "zeta",  "eta", "theta",   "iota", "kappa", "lambda", "mu",   "nu",
    "xi",    "omicron", "pi",    "rho",   "sigma",   "sigma", "tau", "upsilon", "phi",  "chi",   "psi",    "omega"};

// The plain letter under each of U+00C0 to U+00FF.
constexpr std::string_view kLatin = "AAAAAAACEEEEIIIIDNOOOOO_OUUUUYTsaaaaaaaceeeeiiiidnooooo_ouuuuyty";

bool is_word_character(char32_t c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) && !name.starts_with("__") &&
         std::ranges::all_of(name, is_word_character);
}

/// A character in ASCII letters and digits, with `_` for whatever parts words.
std::string spell(char32_t code) {
  if (is_word_character(code)) return {static_cast<char>(code)};
  if (std::string name = greek_name(code); !name.empty()) return name;
  if (code >= U'À' && code <= U'ÿ') return {kLatin[code - U'À']};
  if (code >= U'₀' && code <= U'₉') return {static_cast<char>('0' + code - U'₀')};
  if (code == U'²' || code == U'³') return {static_cast<char>('2' + code - U'²')};
  if (code == U'\u00B5') return "u";
  return code == U'%' ? "_pct_" : "_";
}

std::string to_identifier(std::string_view column, std::size_t position) {
  std::string name;
  for (const char32_t code : code_points(column)) {
    for (const char c : spell(code)) {
      if (c != '_' || (!name.empty() && name.back() != '_')) name += c;
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty()) return "x" + std::to_string(position + 1);
  return is_digit(name.front()) ? "x" + name : name;
}

}  // namespace

std::string greek_name(char32_t letter) {
  if (letter >= U'α' && letter <= U'ω') return std::string(kGreek[letter - U'α']);
  if (letter < U'Α' || letter > U'Ω') return "";
  std::string name(kGreek[letter - U'Α']);
  name.front() = static_cast<char>(name.front() - 'a' + 'A');
  return name;
}

std::vector<Variable> name_variables(std::span<const std::string> columns) {
  std::vector<Variable> variables;
  std::set<std::string> taken;
  for (const std::string& column : columns) {
    const bool is_safe = is_identifier(column) && !is_reserved(column) && taken.insert(column).second;
    variables.push_back({column, is_safe ? column : ""});
  }
  std::map<std::string, int> last_number;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    std::string& symbol = variables[i].symbol;
    if (!symbol.empty()) continue;
    const std::string stem = to_identifier(columns[i], i);
    int& number = last_number.try_emplace(stem, 1).first->second;
    symbol = is_reserved(stem) ? stem + "_" : stem;
    while (is_reserved(symbol) || !taken.insert(symbol).second) symbol = stem + "_" + std::to_string(++number);
  }
  return variables;
}

std::string meaning_of(const Variable& variable) {
  switch (variable.kind) {
    case CellKind::kDate:
      return "days since " + variable.reference;
    case CellKind::kTime:
      return "seconds since midnight";
    case CellKind::kBoolean:
      return "1 for true, 0 for false";
    case CellKind::kCategory:
      return "1 for " + quote(variable.reference) + ", else 0";
    case CellKind::kNumber:
      break;
  }
  return "";
}

std::vector<std::string> symbols_of(std::span<const Variable> variables) {
  std::vector<std::string> symbols;
  symbols.reserve(variables.size());
  for (const Variable& variable : variables) symbols.push_back(variable.symbol);
  return symbols;
}

}  // namespace gpsr
