#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/layout.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// Without pi, which would read as the number.
constexpr std::string_view kGreekCommands =
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon phi chi psi omega "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega";

/// With one space for each run of spaces and control characters, as TeX would show it.
std::string as_text(std::string_view name) {
  std::string text = "\\textrm{";
  for (const char c : to_utf8(code_points(name))) {
    if (static_cast<unsigned char>(c) <= ' ' || c == 0x7F) {
      if (text.back() != ' ') text += ' ';
      continue;
    }
    // Pairs such as -- and ?` are ligatures, which LuaTeX forms even across an empty group.
    if (c == '`' || (c == text.back() && (c == '-' || c == '\'' || c == ','))) text += "\\kern0pt ";
    // clang-format off
    switch (c) {
      case '\\': text += "\\textbackslash{}"; break;
      case '^': text += "\\textasciicircum{}"; break;
      case '~': text += "\\textasciitilde{}"; break;
      case '<': text += "\\textless{}"; break;
      case '>': text += "\\textgreater{}"; break;
      case '|': text += "\\textbar{}"; break;
      case '#': case '$': case '%': case '&': case '_': case '{': case '}': text += '\\'; [[fallthrough]];
      default: text += c;
    }
    // clang-format on
  }
  return text + "}";
}

bool is_latin_letter(char32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// One letter, two of which the first is Greek, as in Δt, or the name of a Greek letter. Otherwise empty.
std::string math_letters(std::u32string_view letters) {
  if (const std::string word = to_utf8(letters); is_among(word, kGreekCommands)) return "\\" + word;
  if (letters.empty() || letters.size() > (is_latin_letter(letters.front()) ? 1 : 2)) return "";
  std::string text;
  for (const char32_t letter : letters) {
    const std::string greek = greek_name(letter == U'\u00B5' ? U'μ' : letter);
    if (!is_latin_letter(letter) && !is_among(greek, kGreekCommands)) return "";
    text += (text.empty() ? "" : " ") + (greek.empty() ? to_utf8({&letter, 1}) : "\\" + greek);
  }
  return text;
}

/// Such letters with at most a subscript are set as mathematics: x1, m_e, θ₀. Any other name is text.
std::string typeset_name(std::string_view name) {
  if (name == "π") return as_text("pi");
  std::u32string codes = code_points(name);
  for (char32_t& code : codes) {
    if (code >= U'₀' && code <= U'₉') code = code - U'₀' + '0';
  }
  const std::size_t end = std::min(codes.find_first_of(U"_0123456789"), codes.size());
  std::string head = math_letters(codes.substr(0, end));
  const std::string index = to_utf8(codes.substr(end < codes.size() && codes[end] == '_' ? end + 1 : end));
  const auto is_plain = [](unsigned char c) { return is_latin_letter(c) || is_digit(c); };
  if (head.empty() || !std::ranges::all_of(index, is_plain) || name.ends_with('_')) return as_text(name);
  if (index.empty()) return head;
  const bool is_word = index.size() > 1 && index.find_first_not_of("0123456789") != std::string::npos;
  return is_word ? fmt::format("{}_{{\\mathrm{{{}}}}}", head, index) : fmt::format("{}_{{{}}}", head, index);
}

/// Columns that would look alike, such as x1 and x_1 or "T (K)" and "T (C)", are set in full as text. If even that is
/// the same, they are numbered.
std::map<std::string, std::string> typeset_columns(const Equation& equation) {
  std::set<std::string> columns{equation.target};
  for (const Variable& input : equation.inputs) columns.insert(input.column);
  std::multiset<std::string> short_names;
  for (const std::string& column : columns) short_names.insert(typeset_name(without_unit(column)));
  std::map<std::string, int> uses;
  std::map<std::string, std::string> names;
  for (const std::string& column : columns) {
    std::string name = typeset_name(without_unit(column));
    if (short_names.count(name) > 1) name = as_text(column);
    const int use = ++uses[name];
    names[column] = use > 1 ? fmt::format("{}_{{{}}}", name, use) : name;
  }
  return names;
}

std::string latex_call(std::string_view name, const std::string& arguments) {
  const bool is_built_in = is_among(name, "arccos arcsin arctan cos cosh exp ln max min sin sinh tan tanh");
  return (is_built_in ? fmt::format("\\{}", name) : as_text(name)) + arguments;
}

constexpr Markup kLatex{.number = "{}",
                        .pi = "\\pi",
                        .sum = "{} + {}",
                        .difference = "{} - {}",
                        .negative = "-{}",
                        .product = "{} \\, {}",
                        .dotted_product = "{} \\cdot {}",
                        .times = "{} \\times {}",
                        .fraction = "\\frac{{{}}}{{{}}}",
                        .power = "{}^{{{}}}",
                        .square_root = "\\sqrt{{{}}}",
                        .root = "\\sqrt[{1}]{{{0}}}",
                        .brackets = "\\left({}\\right)",
                        .bars = "\\left|{}\\right|",
                        .floor = "\\left\\lfloor {}\\right\\rfloor",
                        .comma = "{}, {}",
                        .call = latex_call};

}  // namespace

std::string latex_equation(const Equation& equation) {
  const std::map<std::string, std::string> columns = typeset_columns(equation);
  std::vector<std::string> names;
  for (const Variable& input : equation.inputs) {
    std::string& name = names.emplace_back(columns.at(input.column));
    // Iverson's bracket.
    if (input.kind == CellKind::kCategory) name = fmt::format("\\left[{} = {}\\right]", name, as_text(input.reference));
  }
  return columns.at(equation.target) + " = " + lay_out(equation.expression, names, kLatex);
}

}  // namespace gpsr
