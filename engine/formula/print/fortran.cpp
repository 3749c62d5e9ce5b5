#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/source.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kLongestFortranName = 63;
constexpr std::size_t kFortranWidth = 110;  ///< Of the 132 columns of free form, which leaves room to indent.

/// Fortran leaves it to the compiler what min and max make of a NaN, and forbids a real power of a negative number.
/// Its own sign is never 0, and its floor is an integer, which may overflow.
constexpr std::array<HelperFunction, 7> kHelpersInFortran{{
    {"predict_min", R"(
  elemental double precision function predict_min(a, b)
    double precision, intent(in) :: a, b
    predict_min = merge(a, b, a < b .or. ieee_is_nan(a))
  end function predict_min
)"},
    {"predict_max", R"(
  elemental double precision function predict_max(a, b)
    double precision, intent(in) :: a, b
    predict_max = merge(a, b, a > b .or. ieee_is_nan(a))
  end function predict_max
)"},
    {"predict_cbrt", R"(
  elemental double precision function predict_cbrt(a)
    double precision, intent(in) :: a
    predict_cbrt = sign(abs(a)**(1d0/3d0), a)
  end function predict_cbrt
)"},
    {"predict_step", R"(
  elemental double precision function predict_step(a)
    double precision, intent(in) :: a
    predict_step = merge(1d0, merge(0d0, a + 0.5d0, a < 0d0), a > 0d0)
  end function predict_step
)"},
    {"predict_sign", R"(
  elemental double precision function predict_sign(a)
    double precision, intent(in) :: a
    predict_sign = merge(sign(1d0, a), a, abs(a) > 0d0)
  end function predict_sign
)"},
    {"predict_floor", R"(
  elemental double precision function predict_floor(a)
    double precision, intent(in) :: a
    predict_floor = aint(a) - merge(1d0, 0d0, aint(a) > a)
  end function predict_floor
)"},
    {"predict_pow", R"(
  elemental double precision function predict_pow(a, b)
    double precision, intent(in) :: a, b
    if (ieee_is_nan(a) .or. ieee_is_nan(b) .or. (a < 0d0 .and. modulo(b, 1d0) > 0d0)) then
      predict_pow = ieee_value(a, ieee_quiet_nan)
    else
      predict_pow = abs(a)**b
      if (a < 0d0 .and. modulo(b, 2d0) > 0d0) predict_pow = -predict_pow
    end if
  end function predict_pow
)"},
}};

/// Fortran reserves no word, and an argument may hide any intrinsic that the formula does not call.
bool is_taken_in_fortran(std::string_view name) { return is_among(name, "predict gpsr_model"); }

/// Without a `d`, a literal has single precision.
std::string double_literal(double size) {
  std::string text = format_number(size);
  std::ranges::replace(text, 'e', 'd');
  return text.find('d') == std::string::npos ? text + "d0" : text;
}

/// Lines end after a space, a bracket or a division, or before a product. Names and numbers are shorter than a line.
std::string continued_lines(std::string_view statement, std::string_view indent) {
  std::string lines(indent);
  while (statement.size() > kFortranWidth) {
    const auto is_break = [&](std::size_t at) {
      const char last = statement[at - 1];
      return last == ' ' || last == '(' || last == ')' || last == '/' || (last != '*' && statement[at] == '*');
    };
    std::size_t size = kFortranWidth;
    while (!is_break(size)) --size;
    lines += fmt::format("{} &\n{}    ", trim(statement.substr(0, size)), indent);
    statement = trim(statement.substr(size));
  }
  return fmt::format("{}{}\n", lines, statement);
}

}  // namespace

std::string fortran_source(const Equation& equation) {
  const std::vector<std::string> names = allowed_names(symbols_of(equation.inputs), {.functions = &Notations::fortran,
                                                                                     .is_taken = is_taken_in_fortran,
                                                                                     .is_case_blind = true,
                                                                                     .starts_with_letter = true,
                                                                                     .longest = kLongestFortranName});
  const std::string formula = print(equation.expression, names, {&Notations::fortran, double_literal});
  const std::string helpers = helpers_for(formula, kHelpersInFortran);
  std::string text = legend(equation.target, with_symbols(equation.inputs, names), "!", kFortranWidth);
  text += "\nmodule gpsr_model\n";
  if (helpers.find("ieee_") != std::string::npos) text += "  use, intrinsic :: ieee_arithmetic\n";
  text += "  implicit none\n  private\n  public :: predict\n\ncontains\n\n";
  text += continued_lines("elemental double precision function predict(" + listed(names) + ")", "  ");
  if (!names.empty()) text += continued_lines("double precision, intent(in) :: " + listed(names), "    ");
  text += continued_lines("predict = " + formula, "    ");
  return text + "  end function predict\n" + helpers + "\nend module gpsr_model\n";
}

}  // namespace gpsr
