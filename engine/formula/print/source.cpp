#include "engine/formula/print/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// Whether a pattern calls a function of that name, which an argument would hide.
bool is_called(const std::string& name, const char* Notations::* functions) {
  return std::ranges::any_of(all_functions(), [&](Op op) {
    std::string words(pattern_of(op, functions));
    std::ranges::replace_if(words, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
    return is_among(name, words);
  });
}

/// Never within a character of UTF-8.
std::string comment_lines(std::string_view text, std::string_view mark, std::size_t width) {
  std::string lines;
  while (!text.empty()) {
    std::size_t size = std::min(width, text.size());
    while (size > 1 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
    lines += fmt::format("{} {}\n", mark, text.substr(0, size));
    text.remove_prefix(size);
  }
  return lines;
}

}  // namespace

std::vector<std::string> allowed_names(std::span<const std::string> symbols, const NameRules& rules) {
  const auto key = [&](const std::string& name) { return rules.is_case_blind ? fold(name) : name; };
  const auto lacks_letter = [&](const std::string& name) { return rules.starts_with_letter && name.starts_with('_'); };
  std::set<std::string> used;
  std::vector<std::string> names;
  for (const std::string& symbol : symbols) {
    const bool is_allowed = symbol.size() <= rules.longest && !lacks_letter(symbol) && !rules.is_taken(key(symbol)) &&
                            !is_called(key(symbol), rules.functions) && !key(symbol).starts_with(kGroupPrefix);
    names.push_back(is_allowed && used.insert(key(symbol)).second ? symbol : "");
  }
  constexpr std::size_t kRoomForNumber = 8;
  int shortened = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string& name = names[i];
    if (!name.empty()) continue;
    name = lacks_letter(symbols[i]) ? "x" + symbols[i] : symbols[i] + "_";
    while (name.size() > rules.longest || !used.insert(key(name)).second) {
      name += '_';
      if (name.size() <= rules.longest) continue;
      name = fmt::format("{}_{}", name.substr(0, rules.longest - kRoomForNumber), ++shortened);
    }
  }
  return names;
}

ColumnArguments column_arguments(std::span<const Variable> inputs, const NameRules& rules) {
  std::vector<std::string> symbols = symbols_of(inputs);
  ColumnArguments result;
  std::vector<std::size_t> symbol_of_column;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Variable& input = inputs[i];
    if (std::ranges::count(result.columns, input.column, &Variable::column) > 0) continue;
    // The function converts the cells itself, so a legend has no numbers to explain.
    result.columns.push_back({.column = input.column});
    const bool is_category = input.kind == CellKind::kCategory;
    symbol_of_column.push_back(is_category ? symbols.size() : i);
    if (is_category) symbols.push_back(name_variables({&input.column, 1}).front().symbol);
  }
  result.input_names = allowed_names(symbols, rules);
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    result.columns[i].symbol = result.input_names[symbol_of_column[i]];
  }
  result.input_names.resize(inputs.size());
  for (const Variable& input : inputs) {
    result.of_input.push_back(std::ranges::find(result.columns, input.column, &Variable::column)->symbol);
  }
  return result;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = byte >= ' ' && byte != 0x7F && c != '"' && c != '\\' && !(c == '?' && literal.back() == '?');
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return literal + "\"";
}

std::string legend(const Equation& equation, std::span<const Variable> arguments, std::string_view mark,
                   std::size_t width) {
  std::string text = fmt::format("{0} Written by gpsr.\n{0}\n", mark) +
                     comment_lines("predict gives the column " + string_literal(equation.target) + ".", mark, width);
  for (const Variable& argument : arguments) {
    const std::string meaning = meaning_of(argument);
    if (argument.symbol == argument.column && meaning.empty()) continue;
    text += comment_lines(fmt::format("{} is the column {}{}{}.", argument.symbol, string_literal(argument.column),
                                      meaning.empty() ? "" : ": ", meaning),
                          mark, width);
  }
  for (const std::string& remark : equation.remarks) text += comment_lines(remark + ".", mark, width);
  return text;
}

std::vector<Variable> with_symbols(std::vector<Variable> inputs, std::span<const std::string> names) {
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].symbol = names[i];
  return inputs;
}

std::string real_number(double size) {
  const std::string text = format_number(size);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string listed(std::span<const std::string> names, std::string_view prefix) {
  std::string text;
  for (const std::string& name : names) text += fmt::format("{}{}{}", text.empty() ? "" : ", ", prefix, name);
  return text;
}

std::string helpers_for(std::string_view code, std::span<const HelperFunction> helpers) {
  std::string sources;
  for (const auto& [name, source] : helpers) {
    if (code.find(fmt::format("{}(", name)) != std::string_view::npos) sources += source;
  }
  return sources;
}

}  // namespace gpsr
