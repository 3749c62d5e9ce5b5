#include "engine/formula/definitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "engine/formula/parse.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// Reads "name(a, b)".
class HeadReader {
 public:
  explicit HeadReader(std::string_view head) : head_(head) {}

  void read(Definition& definition) {
    definition.name = name(R"x(a name should come here, as in "bump(u)")x");
    if (is_function_name(definition.name) || definition.name == "pi")
      fail(start_, quote(definition.name) + " is built in. Choose another name");
    if (!accept('(')) fail(at_, R"x(the arguments should come here, as in "bump(u)")x");
    do {
      const std::string argument = name("an argument's name should come here");
      if (std::ranges::count(definition.arguments, argument) > 0) fail(start_, quote(argument) + " is named twice");
      if (definition.arguments.size() == kMaxArguments)
        fail(start_, fmt::format("a function has at most {} arguments", kMaxArguments));
      definition.arguments.push_back(argument);
    } while (accept(','));
    if (!accept(')')) fail(at_, "\",\" or \")\" should come here");
    skip_spaces();
    if (at_ < head_.size()) fail(at_, "nothing may follow the arguments");
  }

 private:
  void skip_spaces() { at_ = std::min(head_.find_first_not_of(" \t", at_), head_.size()); }

  bool accept(char token) {
    skip_spaces();
    if (at_ == head_.size() || head_[at_] != token) return false;
    ++at_;
    return true;
  }

  std::string name(std::string_view lack) {
    skip_spaces();
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; };
    for (start_ = at_; at_ < head_.size() && is_letter(head_[at_]);) ++at_;
    if (at_ == start_ || is_digit(head_[start_])) fail(start_, lack);
    return std::string(head_.substr(start_, at_ - start_));
  }

  [[noreturn]] void fail(std::size_t position, std::string_view cause) const {
    fail_at_character(head_, position, "the definition's name", cause);
  }

  std::string_view head_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;  ///< Of the last name.
};

void check_arguments(const Definition& definition, std::size_t count) {
  if (count == definition.arguments.size()) return;
  throw BadCall(fmt::format("{} takes {}, and has {}", definition.name,
                            count_of(definition.arguments.size(), "argument"), count));
}

/// The nodes of `body` with these arguments, counted before any is written.
std::int64_t size_with(const Expression& body, std::span<const Expression> arguments) {
  std::int64_t size = 0;
  for (const Expression::Node& node : body.nodes()) size += node.op == Op::kVariable ? arguments[node.index].size() : 1;
  return size;
}

Expression body_with(const Definition& definition, std::span<const Expression> arguments, int most_nodes) {
  if (size_with(definition.body, arguments) <= most_nodes) return definition.body.substituted(arguments);
  throw BadCall(fmt::format("written out, this call has more than the limit of {} nodes", most_nodes));
}

/// Parses each body when it is first needed.
class BodyReader {
 public:
  explicit BodyReader(Definitions& definitions) : definitions_(definitions), states_(definitions.size()) {}

  void read(std::size_t place) {
    if (states_[place] == State::kRead) return;
    states_[place] = State::kOpen;
    Definition& definition = definitions_[place];
    std::vector<Variable> variables;
    variables.reserve(definition.arguments.size());
    for (const std::string& argument : definition.arguments) variables.push_back({argument, argument});
    const Dialect dialect{.noun = "the definition of " + quote(definition.name),
                          .call = [this](std::string_view name, const std::vector<Expression>& arguments) {
                            return call(name, arguments);
                          }};
    definition.body = parse_typed(definition.text, variables, dialect);
    if (definition.body.size() > kMaxDefinitionNodes) {
      throw InputError(fmt::format("{} has {} nodes once it is written out, and the limit is {}.", dialect.noun,
                                   definition.body.size(), kMaxDefinitionNodes));
    }
    for (int i = 0; i < std::ssize(variables); ++i) {
      if (definition.body.reads(i)) continue;
      throw InputError(fmt::format("{} does not use its argument {}. Leave that out.", dialect.noun,
                                   quote(definition.arguments[i])));
    }
    states_[place] = State::kRead;
  }

 private:
  enum class State : std::uint8_t { kUnread, kOpen, kRead };

  std::optional<Expression> call(std::string_view name, std::span<const Expression> arguments) {
    const std::size_t place = std::ranges::find(definitions_, name, &Definition::name) - definitions_.begin();
    if (place == definitions_.size()) return std::nullopt;
    if (states_[place] == State::kOpen) throw BadCall(fmt::format("{} is defined by itself, in a circle", quote(name)));
    check_arguments(definitions_[place], arguments.size());
    read(place);
    return body_with(definitions_[place], arguments, kMaxDefinitionNodes);
  }

  Definitions& definitions_;
  std::vector<State> states_;
};

}  // namespace

Definitions parse_definitions(std::span<const std::pair<std::string, std::string>> typed) {
  if (typed.size() > kMaxDefinitions)
    throw InputError(fmt::format("there are {} definitions, and the limit is {}.", typed.size(), kMaxDefinitions));
  Definitions definitions;
  for (const auto& [head, text] : typed) {
    Definition definition{.head = head, .text = text};
    HeadReader(head).read(definition);
    if (std::ranges::count(definitions, definition.name, &Definition::name) > 0)
      throw InputError(quote(definition.name) + " is defined twice. Keep one.");
    definitions.push_back(std::move(definition));
  }
  BodyReader reader(definitions);
  for (std::size_t place = 0; place < definitions.size(); ++place) reader.read(place);
  return definitions;
}

std::vector<Op> ops_of(const Definitions& definitions) {
  std::vector<Op> ops;
  for (int place = 0; place < std::ssize(definitions); ++place) {
    const auto arguments = static_cast<int>(definitions[place].arguments.size());
    if (arguments <= 2) ops.push_back(defined_op(place, arguments));
  }
  return ops;
}

std::optional<Expression> call_definition(const Definitions& definitions, std::string_view name,
                                          std::vector<Expression> arguments) {
  const auto found = std::ranges::find(definitions, name, &Definition::name);
  if (found == definitions.end()) return std::nullopt;
  check_arguments(*found, arguments.size());
  if (arguments.size() > 2) return body_with(*found, arguments, kMaxNodes);
  const Op op = defined_op(static_cast<int>(found - definitions.begin()), static_cast<int>(arguments.size()));
  Expression call = is_binary(op) ? Expression::call(op, std::move(arguments[0]), arguments[1])
                                  : Expression::call(op, std::move(arguments[0]));
  if (written_out(call, definitions)) return call;
  throw BadCall(fmt::format("written out, this call has more than the limit of {} nodes", kMaxNodes));
}

ParametricFormula parse_with_definitions(std::string_view text, std::span<const Variable> variables,
                                         const Definitions& definitions) {
  ParametricFormula formula;
  Dialect dialect{.parameters = &formula.parameters};
  if (!definitions.empty()) {
    dialect.call = [&](std::string_view name, std::vector<Expression> arguments) {
      const std::optional<Expression> call = call_definition(definitions, name, std::move(arguments));
      return call ? written_out(*call, definitions) : call;
    };
  }
  formula.expression = parse_typed(text, variables, dialect);
  return formula;
}

std::optional<Expression> written_out(const Expression& expression, const Definitions& definitions, int most_nodes) {
  Expression result = expression;
  for (int i = 0; i < result.size(); ++i) {
    if (!is_defined(result[i].op)) continue;
    const Expression& body = definitions[definition_of(result[i].op)].body;
    const std::array arguments{result.subtree(result.first_argument(i)), result.subtree(i - 1)};
    const std::int64_t growth = size_with(body, arguments) - result[i].length;
    if (result.size() + growth > most_nodes) return std::nullopt;
    result = result.with_subtree(i, body.substituted(arguments));
    i += static_cast<int>(growth);
  }
  return result.size() <= most_nodes ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace gpsr
