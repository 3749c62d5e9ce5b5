#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/source.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// Beyond what symbols avoid already: keywords of C and C++, and macros of <math.h> and compilers.
constexpr std::string_view kTakenInC =
    "alignas alignof and_eq asm auto bitand bitor bool case catch char char8_t char16_t char32_t co_await co_return "
    "co_yield compl concept const const_cast consteval constexpr constinit decltype default delete do double "
    "dynamic_cast enum errno explicit export extern false float friend goto inline int linux long "
    "math_errhandling mutable namespace new noexcept not_eq nullptr operator or_eq private "
    "protected register reinterpret_cast requires restrict short signed sizeof static static_assert static_cast struct "
    "switch template this thread_local throw typedef typeid typename typeof typeof_unqual union unix unsigned using "
    "virtual void volatile wchar_t xor xor_eq INFINITY MAXFLOAT NAN NULL";
constexpr std::array<std::string_view, 11> kMacroPrefixes{"M_E",    "M_LOG", "M_LN", "M_PI",  "M_1_PI", "M_2_",
                                                          "M_SQRT", "FP_",   "HUGE", "MATH_", "SNAN"};

bool is_taken_in_c(std::string_view name) {
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return is_among(name, kTakenInC) || name.starts_with('_') || std::ranges::any_of(kMacroPrefixes, starts);
}

/// The library's fmin and fmax would hide a NaN, and its fmod has the sign of the dividend.
constexpr std::array<HelperFunction, 5> kHelpersInC{{
    {"predict_min", "static double predict_min(double a, double b) { return a < b || isnan(a) ? a : b; }\n\n"},
    {"predict_max", "static double predict_max(double a, double b) { return a > b || isnan(a) ? a : b; }\n\n"},
    {"predict_step", "static double predict_step(double a) { return a > 0 ? 1 : a < 0 ? 0 : a + 0.5; }\n\n"},
    {"predict_sign", "static double predict_sign(double a) { return a > 0 ? 1 : a < 0 ? -1 : a; }\n\n"},
    {"predict_mod", R"(static double predict_mod(double a, double b) {
  const double rest = fmod(a, b);
  return (b < 0 ? -rest : rest) < 0 ? rest + b : rest;
}

)"},
}};

}  // namespace

std::string c_source(const Equation& equation) {
  const std::vector<std::string> names = allowed_names(symbols_of(equation.inputs), {&Notations::c, is_taken_in_c});
  const std::string body = print(equation.expression, names, {&Notations::c, real_number});
  return fmt::format("{}\n#include <math.h>\n\n{}double predict({}) {{\n  return {};\n}}\n",
                     legend(equation.target, with_symbols(equation.inputs, names), "//"),
                     helpers_for(body, kHelpersInC), names.empty() ? "void" : listed(names, "double "), body);
}

}  // namespace gpsr
