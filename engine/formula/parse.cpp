#include "engine/formula/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numbers>
#include <optional>
#include <utility>

#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kMaxTypedLength = 50000;
/// What gpsr has printed is limited in nodes alone, since a column's name may have any length.
constexpr int kMaxParsedNodes = 25000;
/// A printed node nests at most twice, as in `-(-a)`, and the finish may add a few nodes to a tree.
constexpr int kMaxNesting = 2 * kMaxNodes + 16;
/// A printed `logistic` nests four times.
constexpr int kMaxStoredNesting = 2 * kMaxNesting;
constexpr std::size_t kContext = 50;  ///< Bytes shown on each side of a mistake.

std::optional<Op> function_named(std::string_view name) {
  for (const Op op : all_functions()) {
    if (name == info(op).alias) return op;
  }
  return find_function(name);
}

std::string function_names() {
  std::string names;
  for (const Op op : all_functions()) {
    if (info(op).name[0] >= 'a') names += fmt::format("{}{}", names.empty() ? "" : ", ", info(op).name);
  }
  return names;
}

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }
std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

/// Letters of any script count, but not the blocks of UTF-8 that hold typeset operators and superscripts.
bool starts_with_letter(std::string_view text) {
  if (text.empty()) return false;
  const auto c = static_cast<unsigned char>(text[0]);
  if (c < 0x80) return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  if (c == 0xC2) return text.starts_with("µ");
  return c != 0xE2 && !text.starts_with("×") && !text.starts_with("÷");
}

bool is_literal(const Expression& expression, double value) { return expression == Expression::literal(value); }

/// Of the factors of `sign(a)*Abs(a)**(1/3)`, which is how the innermost `cbrt` prints.
std::optional<Expression> as_cube_root(const Expression& left, const Expression& right) {
  if (left.root().op != Op::kSign) return std::nullopt;
  Expression argument = left.subtree(left.size() - 2);
  const Expression third = Expression::literal(1) / Expression::literal(3);
  if (right != Expression::call(Op::kPow, Expression::call(Op::kAbs, argument), third)) return std::nullopt;
  return Expression::call(Op::kCbrt, std::move(argument));
}

/// Of the two sides of `1/(1 + exp(-u))`, which is how `logistic` prints.
std::optional<Expression> as_logistic(const Expression& above, const Expression& below) {
  const int root = below.size() - 1;
  if (!is_literal(above, 1) || below[root].op != Op::kAdd || below[root - 1].op != Op::kExp ||
      !is_literal(below.subtree(below.first_argument(root)), 1)) {
    return std::nullopt;
  }
  if (below[root - 2].op == Op::kNeg) return Expression::call(Op::kLogistic, below.subtree(root - 3));
  if (below[root - 2].op != Op::kLiteral) return std::nullopt;
  return Expression::call(Op::kLogistic, Expression::literal(-below[root - 2].value));
}

std::string_view checked_length(std::string_view typed) {
  if (typed.size() <= kMaxTypedLength) return typed;
  throw InputError(fmt::format("the formula is {} bytes long, and the limit is {}.", typed.size(), kMaxTypedLength));
}

class Parser {
 public:
  Parser(std::string_view text, std::span<const Variable> variables, const Dialect& dialect)
      : text_(text), variables_(variables), dialect_(dialect), parameters_(dialect.parameters) {}

  Expression formula() {
    Expression result = sum();
    if (peek() == ')') fail(at_, "this \")\" closes nothing");
    if (at_ < text_.size()) fail_after_operand();
    if (result.size() > kMaxParsedNodes) {
      throw InputError(fmt::format("the formula has {} nodes, and the limit is {}.", result.size(), kMaxParsedNodes));
    }
    return result;
  }

 private:
  Expression sum() {
    Expression result = product();
    while (peek() == '+' || peek() == '-') {
      const Op op = text_[at_++] == '+' ? Op::kAdd : Op::kSub;
      result = Expression::call(op, std::move(result), product());
    }
    return result;
  }

  Expression product() {
    Expression result = signed_power();
    while (peek() == '*' || peek() == '/') {
      const Op op = text_[at_++] == '*' ? Op::kMul : Op::kDiv;
      const Expression right = signed_power();
      std::optional<Expression> whole = op == Op::kMul ? as_cube_root(result, right) : std::nullopt;
      if (op == Op::kDiv && dialect_.is_stored) whole = as_logistic(result, right);
      result = whole ? std::move(*whole) : Expression::call(op, std::move(result), right);
    }
    return result;
  }

  Expression signed_power() {
    enter();
    Expression result;
    if (accept("-")) {
      result = Expression::call(Op::kNeg, signed_power());
    } else if (accept("+")) {
      result = signed_power();
    } else {
      result = operand();
      if (accept("**") || accept("^")) result = binary(Op::kPow, std::move(result), signed_power());
    }
    --nesting_;
    return result;
  }

  /// Turns the printed forms of `square`, `cube` and `relu` back into them.
  static Expression binary(Op op, Expression first, const Expression& second) {
    if (op == Op::kPow && is_literal(second, 2)) return Expression::call(Op::kSquare, std::move(first));
    if (op == Op::kPow && is_literal(second, 3)) return Expression::call(Op::kCube, std::move(first));
    if (op == Op::kMax && is_literal(second, 0)) return Expression::call(Op::kRelu, std::move(first));
    return Expression::call(op, std::move(first), second);
  }

  Expression operand() {
    const char next = peek();
    const std::size_t start = at_;
    if (is_digit(next) || next == '.') return number();
    if (accept("(")) {
      Expression inner = sum();
      close(start);
      return inner;
    }
    if (at_ == text_.size()) fail(at_, "the formula ends where a number, a name or \"(\" should come");
    if (!starts_with_letter(text_.substr(at_))) fail(at_, "a number, a name or \"(\" should come here");
    while (at_ < text_.size() && (is_digit(text_[at_]) || starts_with_letter(text_.substr(at_)))) ++at_;
    const std::string_view name = text_.substr(start, at_ - start);
    return peek() == '(' ? call(name, start) : named_value(name, start);
  }

  Expression number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error == std::errc::result_out_of_range) fail(at_, "this number is beyond the range of float64");
    if (error != std::errc()) fail(at_, "this is not a number");
    at_ = end - text_.data();
    return Expression::literal(value);
  }

  Expression named_value(std::string_view name, std::size_t start) {
    for (int i = 0; i < std::ssize(variables_); ++i) {
      if (name == variables_[i].symbol || (name == variables_[i].column && variables_[i].kind != CellKind::kCategory))
        return Expression::variable(i);
    }
    if (name == "pi") return Expression::literal(std::numbers::pi);
    if (const std::optional<Op> op = function_named(name); op && (reserves_its_name(*op) || parameters_ == nullptr)) {
      fail(start, fmt::format("{0} is a function, so write {0}(...)", name));
    }
    if (parameters_ == nullptr) {
      if (name == "E") return Expression::literal(std::numbers::e);
      fail(start, quote(name) + " is not one of the variables");
    }
    const auto place = std::ranges::find(*parameters_, name) - parameters_->begin();
    if (place == std::ssize(*parameters_)) parameters_->emplace_back(name);
    return Expression::parameter(static_cast<int>(place));
  }

  Expression call(std::string_view name, std::size_t start) {
    if (name == "real_root") return real_root(start);
    const std::optional<Op> op = name == "log10" ? Op::kLog : function_named(name);
    if (!op) {
      if (std::optional<Expression> own = own_call(name, start)) return std::move(*own);
      fail(start, fmt::format(R"("{0}" is not a function. For a product write "{0}*(". The functions are {1})", name,
                              function_names()));
    }
    const std::size_t opening = at_++;
    Expression result = sum();
    int arguments = 1;
    for (; accept(","); ++arguments) result = binary(is_binary(*op) ? *op : Op::kAdd, std::move(result), sum());
    close(opening);
    const bool takes_more = op == Op::kMin || op == Op::kMax;
    if (arguments < arity(*op) || (arguments > arity(*op) && !takes_more)) {
      fail(start,
           fmt::format("{} takes {}, and has {}", name, is_binary(*op) ? "two arguments" : "one argument", arguments));
    }
    if (!is_binary(*op)) result = Expression::call(*op, std::move(result));
    return name == "log10" ? std::move(result) / Expression::literal(std::numbers::ln10) : std::move(result);
  }

  std::optional<Expression> own_call(std::string_view name, std::size_t start) {
    const auto is_it = [&](const Variable& variable) { return name == variable.symbol || name == variable.column; };
    const bool is_parameter = parameters_ != nullptr && std::ranges::count(*parameters_, name) > 0;
    if (!dialect_.call || name == "pi" || is_parameter || std::ranges::any_of(variables_, is_it)) return std::nullopt;
    const std::size_t opening = at_++;
    std::vector<Expression> arguments{sum()};
    while (accept(",")) arguments.push_back(sum());
    close(opening);
    try {
      return dialect_.call(name, std::move(arguments));
    } catch (const BadCall& mistake) {
      fail(start, mistake.what());
    }
  }

  /// `real_root(a, 3)`, which is how any other `cbrt` prints. SymPy's own `cbrt` is complex for a negative argument.
  Expression real_root(std::size_t start) {
    const std::size_t opening = at_++;
    Expression argument = sum();
    if (!accept(",") || !is_literal(sum(), 3)) fail(start, "real_root is known only as the cube root real_root(a, 3)");
    close(opening);
    return Expression::call(Op::kCbrt, std::move(argument));
  }

  /// The next character after any spaces, or zero at the end.
  char peek() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(std::string_view token) {
    peek();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void close(std::size_t opening) {
    if (accept(")")) return;
    if (at_ == text_.size()) fail(opening, "this \"(\" is never closed");
    fail_after_operand();
  }

  void enter() {
    const int most = dialect_.is_stored ? kMaxStoredNesting : kMaxNesting;
    if (++nesting_ > most) fail(at_, fmt::format("the formula is nested more than {} deep", most));
  }

  [[noreturn]] void fail_after_operand() const {
    const char next = text_[at_];
    if (next == '=') fail(at_, "a formula has no \"=\". Give only its right side");
    if (next == '(' || is_digit(next) || starts_with_letter(text_.substr(at_))) {
      fail(at_, "an operator is missing here. A product needs its \"*\"");
    }
    fail(at_, "one of + - * / ** should come here");
  }

  [[noreturn]] void fail(std::size_t position, const std::string& cause) const {
    fail_at_character(text_, position, dialect_.noun, cause);
  }

  std::string_view text_;
  std::span<const Variable> variables_;
  const Dialect& dialect_;
  std::vector<std::string>* parameters_;
  std::size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

void fail_at_character(std::string_view text, std::size_t position, std::string_view noun, std::string_view cause) {
  std::size_t from = position - std::min(position, kContext);
  std::size_t to = std::min(text.size(), position + kContext);
  while (from > 0 && continues_character(text[from])) --from;
  while (to < text.size() && continues_character(text[to])) ++to;
  std::string shown(text.substr(from, to - from));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string_view lead = from > 0 ? "..." : "";
  const std::string indent(lead.size() + count_characters(text.substr(from, position - from)), ' ');
  throw InputError(fmt::format("character {} of {}: {}.\n  {}{}{}\n  {}^",
                               count_characters(text.substr(0, position)) + 1, noun, cause, lead, shown,
                               to < text.size() ? "..." : "", indent));
}

bool is_function_name(std::string_view name) { return function_named(name) || is_among(name, "log10 real_root"); }

Expression parse(std::string_view text, std::span<const std::string> symbols, const Dialect& dialect) {
  std::vector<Variable> variables;
  for (const std::string& symbol : symbols) variables.push_back({.symbol = symbol});
  return Parser(text, variables, dialect).formula();
}

Expression parse_typed(std::string_view text, std::span<const Variable> variables, const Dialect& dialect) {
  return Parser(checked_length(text), variables, dialect).formula();
}

ParametricFormula parse_with_parameters(std::string_view text, std::span<const Variable> variables) {
  ParametricFormula formula;
  formula.expression = parse_typed(text, variables, {.parameters = &formula.parameters});
  return formula;
}

}  // namespace gpsr
