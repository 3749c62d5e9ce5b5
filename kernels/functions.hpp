// The function table. A row holds all that gpsr knows of a function; kernels/function_info.hpp explains the columns.
//
// To add a function, write its struct and name it at the end of GPSR_FUNCTIONS.
//
// `V` is a float, a double or a SIMD vector of them, and `M` supplies the elementary functions for it. A derivative
// receives the arguments and the value. Nothing is protected: outside its domain a function is NaN. And none may turn a
// non-finite argument into a finite value, which is what `tainted` is for.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "kernels/function_info.hpp"
#include "kernels/portability.hpp"

// Stored populations hold these by position, so the order never changes.
// clang-format off
#define GPSR_FUNCTIONS(X)                                                                      \
  X(Add) X(Sub) X(Mul) X(Div) X(Pow) X(Min) X(Max) X(Neg) X(Inv) X(Square) X(Cube) X(Sqrt) X(Cbrt) \
  X(Abs) X(Exp) X(Log) X(Sin) X(Cos) X(Tan) X(Asin) X(Acos) X(Atan) X(Sinh) X(Cosh) X(Tanh) X(Relu) \
  X(Step) X(Sign) X(Floor) X(Mod) X(Erf) X(Logistic)

// What `M` takes from <cmath> for a number, and from SLEEF for a vector. The second word picks SLEEF's form for float32,
// which only searches: u35 (3.5 ULP) where there is one, and else u10. M also has abs, sqrt, exp, log, tanh, pow,
// floor and fmod.
#define GPSR_LIBRARY_FUNCTIONS(X) \
  X(cbrt, u35) X(sin, u35) X(cos, u35) X(tan, u35) X(asin, u35) X(acos, u35) X(atan, u35) X(sinh, u35) X(cosh, u35) \
  X(log1p, u10) X(erf, u10)
// clang-format on

namespace gpsr {

/// What a node is. A constant is a number that fitting may move; a literal is one that it may not.
enum class Op : std::uint8_t {
  kVariable,
  kConstant,
  kLiteral,
#define GPSR_ENUMERATOR(name) k##name,
  GPSR_FUNCTIONS(GPSR_ENUMERATOR)
#undef GPSR_ENUMERATOR
      kEnd
};
/// The user's definitions follow kEnd: first as functions of one argument, and then of two. Evolution takes each for
/// one node. The solver never sees one, since they are written out before it.
inline constexpr int kMaxDefinitions = 16;
inline constexpr int kFirstDefined = static_cast<int>(Op::kEnd) + 1;
inline constexpr int kOpCount = kFirstDefined + 2 * kMaxDefinitions;
inline constexpr int kFirstFunction = static_cast<int>(Op::kAdd);

/// A set of Ops that a kernel can hold.
struct OpSet {
  std::uint32_t words[(kOpCount + 31) / 32] = {};

  [[nodiscard]] GPSR_INLINE bool has(Op op) const { return (words[static_cast<int>(op) / 32] & bit_of(op)) != 0; }
  GPSR_INLINE void add(Op op) { words[static_cast<int>(op) / 32] |= bit_of(op); }
  [[nodiscard]] GPSR_INLINE bool is_empty() const {
    std::uint32_t any = 0;
    for (const std::uint32_t word : words) any |= word;
    return any == 0;
  }

 private:
  GPSR_INLINE static std::uint32_t bit_of(Op op) { return 1U << static_cast<unsigned>(op) % 32; }
};

namespace functions {

using enum Parity;
using enum UnitRule;
inline constexpr double kPi = std::numbers::pi;
inline constexpr Interval kNotNegative{0, kInfinity};

/// `value`, or NaN where `argument` is not finite.
template <class V>
GPSR_INLINE V tainted(V value, V argument) {
  return value + argument * 0;
}

/// `number` in the type of `V`'s elements, since a vector of floats takes no double.
template <class V>
GPSR_INLINE constexpr auto scalar_like(double number) {
  if constexpr (std::is_floating_point_v<V>) {
    return static_cast<V>(number);
  } else {
    return static_cast<std::remove_cvref_t<decltype(V{}[0])>>(number);
  }
}

/// Rounded correctly, as a GPU's fast division is not: `sqrt(x/y - 1)` must be valid where x equals y.
template <class V>
GPSR_INLINE V quotient(V a, V b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(V) == sizeof(float)) return __fdiv_rn(a, b);
#endif
  return a / b;
}

// clang-format off
#define GPSR_INFO(key, count, ...) \
  static constexpr FunctionInfo kInfo{.name = key, .arity = count, .notations = __VA_ARGS__}
#define GPSR_VALUE(...) template <class M, class V> GPSR_INLINE static V value(__VA_ARGS__)
#define GPSR_DERIVATIVE \
  template <class M, class V> GPSR_INLINE static V derivative([[maybe_unused]] V a, [[maybe_unused]] V v)
#define GPSR_PARTIAL(side) template <class M, class V> \
  GPSR_INLINE static V side##_derivative([[maybe_unused]] V a, [[maybe_unused]] V b, [[maybe_unused]] V v)

struct Add {
  GPSR_INFO("+", 2, {.sympy = "{0} + {1}", .binding = Binding::kSum}, .is_arithmetic = true, .units = kSame,
            .is_monotonic = true);
  GPSR_VALUE(V a, V b) { return a + b; }
  GPSR_PARTIAL(left) { return V{} + 1; }
  GPSR_PARTIAL(right) { return V{} + 1; }
};
struct Sub {
  GPSR_INFO("-", 2, {.sympy = "{0} - {1}", .binding = Binding::kSum}, .is_arithmetic = true, .units = kSame);
  GPSR_VALUE(V a, V b) { return a - b; }
  GPSR_PARTIAL(left) { return V{} + 1; }
  GPSR_PARTIAL(right) { return V{} - 1; }
};
struct Mul {
  GPSR_INFO("*", 2, {.sympy = "{0}*{1}", .matlab = "{0}.*{1}", .binding = Binding::kProduct}, .is_arithmetic = true,
            .units = kProduct);
  GPSR_VALUE(V a, V b) { return a * b; }
  GPSR_PARTIAL(left) { return b; }
  GPSR_PARTIAL(right) { return a; }
};
struct Div {
  GPSR_INFO("/", 2, {.sympy = "{0}/{1}", .matlab = "{0}./{1}", .binding = Binding::kProduct}, .is_arithmetic = true,
            .units = kQuotient);
  GPSR_VALUE(V a, V b) { return tainted(quotient(a, b), b); }
  GPSR_PARTIAL(left) { return M::reciprocal(b); }
  GPSR_PARTIAL(right) { return -v * M::reciprocal(b); }
};
struct Pow {
  GPSR_INFO("pow", 2, {.sympy = "{0}**{1}", .c = "pow({0}, {1})", .fortran = "predict_pow({0}, {1})",
             .matlab = "predict_pow({0}, {1})", .excel = "{0}^{1}", .binding = Binding::kPower},
            .alias = "Pow", .is_arithmetic = true);
  GPSR_VALUE(V a, V b) { return tainted(tainted(M::pow(a, b), a), b); }
  GPSR_PARTIAL(left) { return a == 0 ? (b == 1 ? b : (b * (b - 1) < 0 ? b / a : V{})) : b / a * v; }
  // NaN at a negative base, where the exponent cannot leave its whole number. The solver then holds it still.
  GPSR_PARTIAL(right) { return v == 0 ? V{} : v * M::log(a); }
};
struct Min {
  GPSR_INFO("min", 2, {.sympy = "Min({0}, {1})", .python = "xp.minimum({0}, {1})", .c = "predict_min({0}, {1})",
             .fortran = "predict_min({0}, {1})", .matlab = "predict_min({0}, {1})", .excel = "MIN({0}, {1})"},
            .alias = "Min", .units = kSame, .is_monotonic = true);
  GPSR_VALUE(V a, V b) { return tainted(tainted(a <= b ? a : b, a), b); }
  GPSR_PARTIAL(left) { return a <= b ? V{} + 1 : V{}; }
  GPSR_PARTIAL(right) { return a <= b ? V{} : V{} + 1; }
};
struct Max {
  GPSR_INFO("max", 2, {.sympy = "Max({0}, {1})", .python = "xp.maximum({0}, {1})", .c = "predict_max({0}, {1})",
             .fortran = "predict_max({0}, {1})", .matlab = "predict_max({0}, {1})", .excel = "MAX({0}, {1})"},
            .alias = "Max", .units = kSame, .is_monotonic = true);
  GPSR_VALUE(V a, V b) { return tainted(tainted(a >= b ? a : b, a), b); }
  GPSR_PARTIAL(left) { return a >= b ? V{} + 1 : V{}; }
  GPSR_PARTIAL(right) { return a >= b ? V{} : V{} + 1; }
};
struct Neg {
  GPSR_INFO("neg", 1, {.sympy = "-{0}", .binding = Binding::kSign}, .is_arithmetic = true, .units = kSame,
            .is_monotonic = true, .parity = kOdd, .inverse = Op::kNeg);
  GPSR_VALUE(V a) { return -a; }
  GPSR_DERIVATIVE { return V{} - 1; }
};
struct Inv {
  GPSR_INFO("inv", 1, {.sympy = "1/{0}", .matlab = "1./{0}", .binding = Binding::kProduct}, .complexity = 2,
            .is_arithmetic = true, .units = kPower, .exponent = -1, .is_monotonic = true, .pole = 0, .parity = kOdd,
            .inverse = Op::kInv);
  GPSR_VALUE(V a) { return tainted(1 / a, a); }
  GPSR_DERIVATIVE { return -v * v; }
};
struct Square {
  GPSR_INFO("square", 1, {.sympy = "{0}**2", .c = "pow({0}, 2.0)", .matlab = "{0}.^2", .excel = "{0}^2",
             .binding = Binding::kPower},
            .is_arithmetic = true, .units = kPower, .exponent = 2, .range = kNotNegative, .is_monotonic = true,
            .turn = 0, .parity = kEven, .inverse = Op::kSqrt);
  GPSR_VALUE(V a) { return a * a; }
  GPSR_DERIVATIVE { return a + a; }
};
struct Cube {
  GPSR_INFO("cube", 1, {.sympy = "{0}**3", .c = "pow({0}, 3.0)", .matlab = "{0}.^3", .excel = "{0}^3",
             .binding = Binding::kPower},
            .complexity = 2, .is_arithmetic = true, .units = kPower, .exponent = 3, .is_monotonic = true,
            .parity = kOdd, .inverse = Op::kCbrt);
  GPSR_VALUE(V a) { return a * a * a; }
  GPSR_DERIVATIVE { return 3 * (a * a); }
};
struct Sqrt {
  GPSR_INFO("sqrt", 1, {.sympy = "sqrt({0})", .python = "xp.sqrt({0})", .matlab = "sqrt(within({0}, 0, Inf))",
             .excel = "SQRT({0})"},
            .units = kPower, .exponent = 0.5, .domain = kNotNegative, .range = kNotNegative, .is_monotonic = true,
            .inverse = Op::kSquare);
  GPSR_VALUE(V a) { return M::sqrt(a); }
  GPSR_DERIVATIVE { return M::reciprocal(v + v); }
};
struct Cbrt {
  GPSR_INFO("cbrt", 1, {.sympy = "real_root({0}, 3)", .python = "_cbrt({0}, xp)", .c = "cbrt({0})",
             .fortran = "predict_cbrt({0})", .matlab = "nthroot({0}, 3)", .excel = "POWER({0}, 1/3)"},
            .units = kPower, .exponent = 1.0 / 3, .is_monotonic = true, .parity = kOdd, .inverse = Op::kCube);
  GPSR_VALUE(V a) { return M::cbrt(a); }
  GPSR_DERIVATIVE { return M::reciprocal(3 * (v * v)); }
};
struct Abs {
  GPSR_INFO("abs", 1, {.sympy = "Abs({0})", .python = "xp.abs({0})", .c = "fabs({0})", .fortran = "abs({0})",
             .matlab = "abs({0})", .excel = "ABS({0})", .typeset = "|{0}|"},
            .alias = "Abs", .units = kSame, .range = kNotNegative, .is_monotonic = true, .turn = 0, .parity = kEven);
  GPSR_VALUE(V a) { return M::abs(a); }
  GPSR_DERIVATIVE { return a < 0 ? V{} - 1 : V{} + 1; }
};
struct Exp {
  GPSR_INFO("exp", 1, {.sympy = "exp({0})", .python = "xp.exp({0})", .excel = "EXP({0})"}, .range = kNotNegative,
            .is_monotonic = true, .inverse = Op::kLog);
  GPSR_VALUE(V a) { return tainted(M::exp(a), a); }
  GPSR_DERIVATIVE { return v; }
};
struct Log {
  GPSR_INFO("log", 1, {.sympy = "log({0})", .python = "xp.log({0})", .matlab = "log(within({0}, 0, Inf))",
             .excel = "LN({0})", .typeset = "ln({0})"},
            .alias = "ln", .domain = kNotNegative, .is_monotonic = true, .inverse = Op::kExp);
  GPSR_VALUE(V a) { return M::log(a); }
  GPSR_DERIVATIVE { return M::reciprocal(a); }
};
struct Sin {
  GPSR_INFO("sin", 1, {.sympy = "sin({0})", .python = "xp.sin({0})", .excel = "SIN({0})"}, .range = {-1, 1},
            .is_monotonic = true, .period = 2 * kPi, .turn = kPi / 2, .parity = kOdd, .inverse = Op::kAsin);
  GPSR_VALUE(V a) { return M::sin(a); }
  GPSR_DERIVATIVE { return M::cos(a); }
};
struct Cos {
  GPSR_INFO("cos", 1, {.sympy = "cos({0})", .python = "xp.cos({0})", .excel = "COS({0})"}, .range = {-1, 1},
            .is_monotonic = true, .period = 2 * kPi, .turn = 0, .parity = kEven, .inverse = Op::kAcos);
  GPSR_VALUE(V a) { return M::cos(a); }
  GPSR_DERIVATIVE { return -M::sin(a); }
};
struct Tan {
  GPSR_INFO("tan", 1, {.sympy = "tan({0})", .python = "xp.tan({0})", .excel = "TAN({0})"}, .is_monotonic = true,
            .period = kPi, .pole = kPi / 2, .parity = kOdd, .inverse = Op::kAtan);
  GPSR_VALUE(V a) { return M::tan(a); }
  GPSR_DERIVATIVE { return 1 + v * v; }
};
struct Asin {
  GPSR_INFO("asin", 1, {.sympy = "asin({0})", .python = "xp.arcsin({0})", .matlab = "asin(within({0}, -1, 1))",
             .excel = "ASIN({0})", .typeset = "arcsin({0})"},
            .alias = "arcsin", .domain = {-1, 1}, .range = {-kPi / 2, kPi / 2}, .is_monotonic = true, .parity = kOdd,
            .inverse = Op::kSin);
  GPSR_VALUE(V a) { return M::asin(a); }
  GPSR_DERIVATIVE { return M::reciprocal(M::sqrt((1 - a) * (1 + a))); }
};
struct Acos {
  GPSR_INFO("acos", 1, {.sympy = "acos({0})", .python = "xp.arccos({0})", .matlab = "acos(within({0}, -1, 1))",
             .excel = "ACOS({0})", .typeset = "arccos({0})"},
            .alias = "arccos", .domain = {-1, 1}, .range = {0, kPi}, .is_monotonic = true, .inverse = Op::kCos);
  GPSR_VALUE(V a) { return M::acos(a); }
  GPSR_DERIVATIVE { return -M::reciprocal(M::sqrt((1 - a) * (1 + a))); }
};
struct Atan {
  GPSR_INFO("atan", 1, {.sympy = "atan({0})", .python = "xp.arctan({0})", .excel = "ATAN({0})",
             .typeset = "arctan({0})"},
            .alias = "arctan", .range = {-kPi / 2, kPi / 2}, .is_monotonic = true, .parity = kOdd, .inverse = Op::kTan);
  GPSR_VALUE(V a) { return tainted(M::atan(a), a); }
  GPSR_DERIVATIVE { return M::reciprocal(1 + a * a); }
};
struct Sinh {
  GPSR_INFO("sinh", 1, {.sympy = "sinh({0})", .python = "xp.sinh({0})", .excel = "SINH({0})"}, .is_monotonic = true,
            .parity = kOdd);
  GPSR_VALUE(V a) { return M::sinh(a); }
  GPSR_DERIVATIVE { return M::cosh(a); }
};
struct Cosh {
  GPSR_INFO("cosh", 1, {.sympy = "cosh({0})", .python = "xp.cosh({0})", .excel = "COSH({0})"}, .range = {1, kInfinity},
            .is_monotonic = true, .turn = 0, .parity = kEven);
  GPSR_VALUE(V a) { return M::cosh(a); }
  GPSR_DERIVATIVE { return M::sinh(a); }
};
struct Tanh {
  GPSR_INFO("tanh", 1, {.sympy = "tanh({0})", .python = "xp.tanh({0})", .excel = "TANH({0})"}, .range = {-1, 1},
            .is_monotonic = true, .parity = kOdd);
  GPSR_VALUE(V a) { return tainted(M::tanh(a), a); }
  GPSR_DERIVATIVE { return (1 - v) * (1 + v); }
};
struct Relu {
  GPSR_INFO("relu", 1, {.sympy = "Max({0}, 0)", .python = "xp.clip({0}, 0.0, None)", .c = "predict_max({0}, 0.0)",
             .fortran = "predict_max({0}, 0d0)", .matlab = "predict_max({0}, 0)", .excel = "MAX({0}, 0)",
             .typeset = "max({0}, 0)"},
            .units = kSame, .range = kNotNegative, .is_monotonic = true);
  GPSR_VALUE(V a) { return tainted(a > 0 ? a : V{}, a); }
  GPSR_DERIVATIVE { return a > 0 ? V{} + 1 : V{}; }
};

struct Step {
  GPSR_INFO("step", 1, {.sympy = "Heaviside({0})", .python = "_step({0}, xp)", .c = "predict_step({0})",
                        .fortran = "predict_step({0})", .matlab = "predict_step({0})",
                        .excel = "AVERAGE(SIGN({0}), 1)"},
            .alias = "Heaviside", .units = UnitRule::kSign, .range = {0, 1}, .is_monotonic = true, .has_jumps = true);
  GPSR_VALUE(V a) { return tainted(a > 0 ? V{} + 1 : (a < 0 ? V{} : (V{} + 1) / 2), a); }
  GPSR_DERIVATIVE { return V{}; }
};

struct Sign {
  GPSR_INFO("sign", 1, {.sympy = "sign({0})", .python = "xp.sign({0})", .c = "predict_sign({0})",
                        .fortran = "predict_sign({0})", .excel = "SIGN({0})", .typeset = "sgn({0})"},
            .units = UnitRule::kSign, .range = {-1, 1}, .is_monotonic = true, .has_jumps = true, .parity = kOdd);
  GPSR_VALUE(V a) { return tainted(a > 0 ? V{} + 1 : (a < 0 ? V{} - 1 : V{}), a); }
  GPSR_DERIVATIVE { return V{}; }
};

struct Floor {
  GPSR_INFO("floor", 1, {.sympy = "floor({0})", .python = "xp.floor({0})", .fortran = "predict_floor({0})",
                         .excel = "INT({0})"},
            .is_monotonic = true, .has_jumps = true);
  GPSR_VALUE(V a) { return M::floor(a); }
  GPSR_DERIVATIVE { return V{}; }
};

/// With the sign of the divisor, as in Python and SymPy.
struct Mod {
  GPSR_INFO("mod", 2, {.sympy = "Mod({0}, {1})", .python = "xp.remainder({0}, {1})", .c = "predict_mod({0}, {1})",
                       .fortran = "modulo({0}, {1})", .matlab = "predict_mod({0}, {1})", .excel = "MOD({0}, {1})"},
            .alias = "Mod", .units = kSame, .has_jumps = true);
  GPSR_VALUE(V a, V b) {
    const V rest = M::fmod(a, b);
    return tainted((b < 0 ? -rest : rest) < 0 ? rest + b : rest, b);
  }
  GPSR_PARTIAL(left) { return V{} + 1; }
  GPSR_PARTIAL(right) { return (v - a) / b; }
};

struct Erf {
  GPSR_INFO("erf", 1, {.sympy = "erf({0})", .python = "_erf({0}, xp)", .excel = "ERF({0})"}, .range = {-1, 1},
            .is_monotonic = true, .parity = kOdd);
  GPSR_VALUE(V a) { return tainted(M::erf(a), a); }
  GPSR_DERIVATIVE { return M::exp(-a * a) * scalar_like<V>(2 * std::numbers::inv_sqrtpi); }
};

struct Logistic {
  GPSR_INFO("logistic", 1, {.sympy = "1/(1 + exp(-{0}))", .python = "1/(1 + xp.exp(-{0}))",
                            .matlab = "1./(1 + exp(-{0}))", .excel = "1/(1 + EXP(MIN(-({0}), 709)))",
                            .binding = Binding::kProduct},
            .range = {0, 1}, .is_monotonic = true);
  GPSR_VALUE(V a) { return tainted(1 / (1 + M::exp(-a)), a); }
  GPSR_DERIVATIVE { return v * (1 - v); }
};

#undef GPSR_INFO
#undef GPSR_VALUE
#undef GPSR_DERIVATIVE
#undef GPSR_PARTIAL
// clang-format on

}  // namespace functions

GPSR_INLINE constexpr bool is_leaf(Op op) { return op <= Op::kLiteral; }
GPSR_INLINE constexpr bool is_number(Op op) { return op == Op::kConstant || op == Op::kLiteral; }
GPSR_INLINE constexpr bool is_defined(Op op) { return op > Op::kEnd; }
/// The place among the user's definitions.
GPSR_INLINE constexpr int definition_of(Op op) { return (static_cast<int>(op) - kFirstDefined) % kMaxDefinitions; }
GPSR_INLINE constexpr Op defined_op(int definition, int arguments) {
  return static_cast<Op>(kFirstDefined + definition + (arguments - 1) * kMaxDefinitions);
}

/// A scalar, since device code may not read a member of a constexpr struct at run time.
template <class Function>
inline constexpr bool kIsBinary = Function::kInfo.arity == 2;
#define GPSR_IS_BINARY(name) || (kIsBinary<functions::name> && op == Op::k##name)
GPSR_INLINE constexpr bool is_binary(Op op) {
  return static_cast<int>(op) >= kFirstDefined + kMaxDefinitions GPSR_FUNCTIONS(GPSR_IS_BINARY);  // NOLINT
}
#undef GPSR_IS_BINARY
GPSR_INLINE constexpr int arity(Op op) { return static_cast<int>(!is_leaf(op)) + static_cast<int>(is_binary(op)); }

/// Calls `use` with the function's struct in the table, unless `op` is a leaf or is defined.
template <class Use>
GPSR_INLINE void visit_function(Op op, const Use& use) {
#define GPSR_CASE(name) \
  if (op == Op::k##name) return use(functions::name{});
  GPSR_FUNCTIONS(GPSR_CASE)
#undef GPSR_CASE
}

/// Every function, in the table's order.
std::span<const Op> all_functions();

OpSet set_of(std::span<const Op> ops);

/// `op` must not be a leaf. Of a defined function it claims nothing.
const FunctionInfo& info(Op op);

/// By its name, and not its alias.
std::optional<Op> find_function(std::string_view name);

}  // namespace gpsr
