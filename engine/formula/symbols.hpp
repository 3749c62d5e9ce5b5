#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/functions.hpp"

namespace gpsr {

/// What a column holds, and so how its cells become a variable's numbers.
enum class CellKind : std::uint8_t {
  kNumber,
  kDate,      ///< Days since the start of the day `reference`, such as "2023-12-01". A time of day adds a fraction.
  kTime,      ///< Seconds since midnight.
  kBoolean,   ///< 1 for true or yes, and 0 for false or no, in any letter case.
  kCategory,  ///< 1 where the cell is `reference`, in any letter case, and else 0. The column has one for each value.
};

struct Variable {
  std::string column;  ///< As the file has it.
  std::string symbol;  ///< As formulas have it: unique, and a plain variable to Python and SymPy.
  CellKind kind = CellKind::kNumber;
  std::string reference;
};

/// Such as `days since 2023-12-01` or `1 for "elm", else 0`. Empty for a column of numbers.
std::string meaning_of(const Variable& variable);

/// Columns and constants could be called `step` or `mod` before those were functions, and still can: a name from `step`
/// on in the table stands for the function only in a call.
inline bool reserves_its_name(Op function) { return function < Op::kStep; }

/// Whether Python, SymPy's `sympify` or gpsr's own formulas give the name a meaning.
bool is_reserved(std::string_view name);

/// "alpha" for α and "Delta" for Δ. Empty for a character that is no Greek letter.
std::string greek_name(char32_t letter);

/// A distinct symbol for each of these distinct columns. An ASCII identifier that is not reserved is its own; a
/// reserved one gains `_`; any other name is spelled in ASCII, as `T_K` for "T (K)", and numbered if that is taken.
std::vector<Variable> name_variables(std::span<const std::string> columns);

std::vector<std::string> symbols_of(std::span<const Variable> variables);

}  // namespace gpsr
