// The columns of the function table: what a row says of its function, besides the value and the derivatives.
#pragma once

#include <cstdint>
#include <limits>

namespace gpsr {

enum class Op : std::uint8_t;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Holds every finite value that something takes, up to rounding.
struct Interval {
  double low = -kInfinity;
  double high = kInfinity;
};

/// How tightly a printed form binds, in Python's grammar.
enum class Binding : std::uint8_t { kSum, kProduct, kSign, kPower, kAtom };

/// Patterns in which {0} and {1} stand for the arguments. Each stands once, or nested calls would double the text with
/// each level. What needs an argument twice calls a helper, which the language's file in engine/formula/print/ defines.
struct Notations {
  const char* sympy;
  // For these, null means as for SymPy.
  const char* python = nullptr;  ///< `xp` is NumPy, PyTorch or jax.numpy.
  const char* c = nullptr;
  const char* fortran = nullptr;
  const char* matlab = nullptr;  ///< Element by element, and never complex.
  const char* excel = nullptr;
  /// For LaTeX and MathML: "|{0}|", or a call, which may have a number for a second argument. Null means a call of the
  /// function's name, or a power or root if it has an `exponent`.
  const char* typeset = nullptr;
  Binding binding = Binding::kAtom;  ///< Of each pattern that is not a call.
};

/// The physical unit of a function's value.
enum class UnitRule : std::uint8_t {
  kPure,  ///< None, and the arguments have none.
  kSame,  ///< That of the arguments, which all have the same.
  kProduct,
  kQuotient,
  kPower,  ///< That of the argument, to the `exponent`.
  kSign,   ///< None, and the argument may have any.
};

enum class Parity : std::uint8_t { kNone, kEven, kOdd };

/// Where the argument of a unary function belongs. It decides how a constant inside one is started.
enum class Argument : std::uint8_t { kAny, kAngle, kPositive, kBounded, kNearOne };

/// Each default is the claim that is safe of any function.
struct FunctionInfo {
  const char* name;  ///< In a config's `functions`, and in formulas.
  int arity;
  Notations notations;
  const char* alias = "";      ///< A second name in formulas. It must be SymPy's, if that differs.
  int complexity = 1;          ///< 2 if the printed form shows a number that counts.
  bool is_arithmetic = false;  ///< The pick charges less for it than for other functions.
  UnitRule units = UnitRule::kPure;
  double exponent = 0;  ///< f(x) = x^exponent for x > 0, unless this is zero.
  Interval domain = {};
  Interval range = {};
  /// Of one argument: it only rises or only falls between its turns and poles. Of two: it rises with both.
  bool is_monotonic = false;
  /// It is not continuous, so no gradient says where its jumps belong. Its derivative is that between them.
  bool has_jumps = false;
  double period = 0;
  double turn = kNaN;  ///< A minimum or maximum. With a period, there is one every half period.
  double pole = kNaN;  ///< With a period, there is one every period.
  Parity parity = Parity::kNone;
  Op inverse = {};  ///< f(inverse(y)) = y for y in `range`. The default, a leaf, means none.

  [[nodiscard]] constexpr Argument argument() const {
    if (period > 0) return Argument::kAngle;
    if (domain.low == 0 || exponent < 0) return Argument::kPositive;
    if (domain.high < kInfinity) return Argument::kBounded;
    return units == UnitRule::kPure ? Argument::kNearOne : Argument::kAny;
  }
};

}  // namespace gpsr
