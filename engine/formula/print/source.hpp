// What the exports to programming languages share: the names of arguments, comments and helper functions.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formula/print/text.hpp"

namespace gpsr {

/// Which names a language leaves to an argument. Those that the function table's patterns use are never left.
struct NameRules {
  const char* Notations::* functions;
  bool (*is_taken)(std::string_view name);  ///< In lower case, if the language is case-blind.
  bool is_case_blind = false;
  bool starts_with_letter = false;
  std::size_t longest = std::string::npos;
};

/// The symbols, distinct under these rules. One that is allowed stays as it is, and the others gain underscores.
std::vector<std::string> allowed_names(std::span<const std::string> symbols, const NameRules& rules);

/// The names in a function that takes each column as a table has it, and so a category once for all its indicators.
struct ColumnArguments {
  std::vector<Variable> columns;         ///< Each with its argument's name as its symbol.
  std::vector<std::string> of_input;     ///< The argument that each input is read from.
  std::vector<std::string> input_names;  ///< The same, but for an indicator, which has a name of its own.
};

ColumnArguments column_arguments(std::span<const Variable> inputs, const NameRules& rules);

/// A string literal of Python or C, with an octal escape for each byte that could end the line or form a trigraph.
std::string string_literal(std::string_view text);

/// Line comments that say what `predict` returns, and what its `arguments` are where their symbols do not say it. No
/// name is on the first two lines, where Python looks for an encoding. Lines are broken after `width` bytes.
std::string legend(const Equation& equation, std::span<const Variable> arguments, std::string_view mark,
                   std::size_t width = std::string::npos);

/// The inputs, with these names as their symbols.
std::vector<Variable> with_symbols(std::vector<Variable> inputs, std::span<const std::string> names);

/// With a point or an exponent, so that no language does whole-number arithmetic.
std::string real_number(double size);

/// With commas between them, each after `prefix`.
std::string listed(std::span<const std::string> names, std::string_view prefix = "");

struct HelperFunction {
  std::string_view name;
  std::string_view source;
};

/// The sources of those that `code` calls.
std::string helpers_for(std::string_view code, std::span<const HelperFunction> helpers);

}  // namespace gpsr
