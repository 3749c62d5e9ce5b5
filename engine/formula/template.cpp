#include "engine/formula/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "engine/formula/parse.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

std::optional<Expression> substituted_within_tree(const Expression& expression, std::span<const Expression> values) {
  int size = 0;
  for (const Expression::Node& node : expression.nodes())
    size += node.op == Op::kVariable ? values[node.index].size() : 1;
  return size <= kMaxNodes ? std::optional(expression.substituted(values)) : std::nullopt;
}

/// What each variable of the template stands for, as far as its first `count` calls.
std::optional<std::vector<Expression>> values_of_calls(const Template& form, std::span<const Expression> parts,
                                                       std::size_t count) {
  std::vector<Expression> values;
  values.reserve(form.inputs + count);
  for (int i = 0; i < form.inputs; ++i) values.push_back(Expression::variable(i));
  for (const Template::Call& call : std::span(form.calls).first(count)) {
    std::optional<Expression> value = parts[call.function];
    std::vector<Expression> arguments;
    for (const Expression& argument : call.arguments) {
      const std::optional<Expression> own = substituted_within_tree(argument, values);
      if (!own) return std::nullopt;
      arguments.push_back(*own);
    }
    value = substituted_within_tree(*value, arguments);
    if (!value) return std::nullopt;
    values.push_back(std::move(*value));
  }
  return values;
}

class TemplateReader {
 public:
  TemplateReader(std::span<const Variable> variables, const Definitions& definitions)
      : variables_(variables), definitions_(definitions), form_{.inputs = static_cast<int>(variables.size())} {}

  Template read(std::string_view text) && {
    const auto hook = [this](std::string_view name, std::vector<Expression> arguments) {
      const std::optional<Expression> defined = call_definition(definitions_, name, arguments);
      return defined ? *defined : call(std::string(name), std::move(arguments));
    };
    form_.outer = parse_typed(text, variables_, {"the template", &form_.constants, hook});
    for (const std::string& name : form_.constants) check_constant(text, name);
    if (form_.constants.size() > kMaxNamedConstants) {
      throw InputError(fmt::format("the template has {} constants, and the limit is {}.", form_.constants.size(),
                                   kMaxNamedConstants));
    }
    if (form_.constants.empty() && form_.functions.empty())
      throw InputError("the template leaves nothing to find. Write an unknown function in it, such as F(x).");
    check_size();
    return std::move(form_);
  }

 private:
  Expression call(const std::string& name, std::vector<Expression> arguments) {
    const auto function = std::ranges::find(form_.functions, name, &Template::Function::name) - form_.functions.begin();
    if (function == std::ssize(form_.functions)) add_function(name, arguments);
    if (const std::size_t before = form_.functions[function].arguments.size(); arguments.size() != before) {
      throw BadCall(
          fmt::format("{} has {} here, and {} before", quote(name), count_of(arguments.size(), "argument"), before));
    }
    if (form_.calls.size() == kMaxTemplateNodes)
      throw BadCall(fmt::format("the template has more than the limit of {} nodes", kMaxTemplateNodes));
    form_.calls.push_back({static_cast<int>(function), std::move(arguments)});
    return Expression::variable(form_.inputs + static_cast<int>(form_.calls.size()) - 1);
  }

  void add_function(const std::string& name, std::span<const Expression> arguments) {
    if (name.size() > 2 && is_function_name(fold(name)))
      throw BadCall(
          fmt::format("{} would be a function to find. For the known one, write {}", quote(name), fold(name)));
    if (is_among(name,
                 "log2 log1p expm1 exp2 asinh acosh atanh atan2 cot coth sech sinc ceil round erfc hypot sigmoid")) {
      throw BadCall(fmt::format(
          "gpsr does not know {}. Write it in \"definitions\", or give a function to find another name", quote(name)));
    }
    if (form_.functions.size() == kMaxUnknownFunctions)
      throw BadCall(fmt::format("a template has at most {} unknown functions", kMaxUnknownFunctions));
    if (arguments.size() > kMaxArguments)
      throw BadCall(fmt::format("a function has at most {} arguments", kMaxArguments));
    std::vector<std::string> names;
    for (const Expression& argument : arguments) {
      const bool is_input = argument.root().op == Op::kVariable && argument.root().index < form_.inputs;
      std::string own = is_input ? variables_[argument.root().index].symbol : "";
      for (std::size_t number = names.size() + 1; own.empty() || std::ranges::count(names, own) > 0; ++number) {
        own = fmt::format("u{}", number);
        if (std::ranges::count(variables_, own, &Variable::symbol) > 0) own.clear();
      }
      names.push_back(own);
    }
    form_.functions.push_back({name, std::move(names)});
  }

  [[nodiscard]] bool reads(int input) const {
    const auto has_it = [&](const Expression& expression) { return expression.reads(input); };
    return has_it(form_.outer) || std::ranges::any_of(form_.calls, [&](const Template::Call& call) {
             return std::ranges::any_of(call.arguments, has_it);
           });
  }

  /// A misspelled column, or a function without its arguments, would otherwise be fitted without a word.
  void check_constant(std::string_view text, const std::string& name) const {
    constexpr std::size_t kLeastWord = 3;
    const auto fail = [&](const std::string& cause) {
      fail_at_character(text, find_name(text, name), "the template", cause);
    };
    if (std::ranges::count(form_.functions, name, &Template::Function::name) > 0 ||
        std::ranges::count(definitions_, name, &Definition::name) > 0) {
      fail(fmt::format("{0} is a function, so write {0}(...)", name));
    }
    for (int i = 0; i < form_.inputs; ++i) {
      const std::string& column = variables_[i].column;
      if (name == column)
        fail(fmt::format("{} holds categories. Use its indicators, such as {}", quote(name), variables_[i].symbol));
      if (!reads(i) && name.size() >= kLeastWord && edit_distance(fold(name), fold(column)) <= 1)
        fail(fmt::format("{} is no column. Did you mean {}? If not, give the constant another name", quote(name),
                         quote(column)));
    }
    const auto is_alone = [&](const Expression& argument) {
      return argument.root().op == Op::kConstant && form_.constants[argument.root().index] == name;
    };
    for (const Template::Call& call : form_.calls) {
      if (!std::ranges::any_of(call.arguments, is_alone)) continue;
      fail(fmt::format("{} is an argument of {}, but is no input. The inputs are {}", quote(name),
                       form_.functions[call.function].name, quote_all(symbols_of(variables_), "and")));
    }
  }

  void check_size() const {
    std::vector<Expression> parts;
    for (const Template::Function& function : form_.functions) {
      Expression sum = Expression::variable(0);
      for (int i = 1; i < std::ssize(function.arguments); ++i) sum = std::move(sum) + Expression::variable(i);
      parts.push_back(Expression::call(Op::kAbs, std::move(sum)));
    }
    const std::optional<Expression> plainest = form_.filled(parts);
    if (plainest && written_out(*plainest, definitions_, kMaxTemplateNodes)) return;
    throw InputError(fmt::format("written out, the template has more than the limit of {} nodes.", kMaxTemplateNodes));
  }

  std::span<const Variable> variables_;
  const Definitions& definitions_;
  Template form_;
};

}  // namespace

std::optional<Expression> Template::filled(std::span<const Expression> parts) const {
  const std::optional<std::vector<Expression>> values = values_of_calls(*this, parts, calls.size());
  return values ? substituted_within_tree(outer, *values) : std::nullopt;
}

std::optional<std::vector<Expression>> Template::arguments_of(int function, std::span<const Expression> parts) const {
  const auto call = std::ranges::find(calls, function, &Call::function);
  const std::optional<std::vector<Expression>> values = values_of_calls(*this, parts, call - calls.begin());
  if (!values) return std::nullopt;
  std::vector<Expression> arguments = call->arguments;
  for (Expression& argument : arguments) argument = argument.substituted(*values);
  return arguments;
}

std::size_t find_name(std::string_view text, std::string_view name) {
  const auto continues = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::size_t next = text.find_first_not_of(' ', at + name.size());
    const bool is_call = next != std::string_view::npos && text[next] == '(';
    if (!continues(at - 1) && !continues(at + name.size()) && !is_call) return at;
  }
  return 0;
}

Template parse_template(std::string_view text, std::span<const Variable> variables, const Definitions& definitions) {
  return TemplateReader(variables, definitions).read(text);
}

}  // namespace gpsr
