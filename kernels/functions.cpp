#include "kernels/functions.hpp"

#include <array>

namespace gpsr {
namespace {

#define GPSR_OP(name) Op::k##name,
constexpr std::array kFunctions{GPSR_FUNCTIONS(GPSR_OP)};
#undef GPSR_OP

#define GPSR_INFO(name) functions::name::kInfo,
constexpr std::array kInfos{GPSR_FUNCTIONS(GPSR_INFO)};
#undef GPSR_INFO

}  // namespace

std::span<const Op> all_functions() { return kFunctions; }

OpSet set_of(std::span<const Op> ops) {
  OpSet set;
  for (const Op op : ops) set.add(op);
  return set;
}

const FunctionInfo& info(Op op) {
  static constexpr FunctionInfo kDefinedUnary{.name = "defined", .arity = 1, .notations = {"defined({0})"}};
  static constexpr FunctionInfo kDefinedBinary{.name = "defined", .arity = 2, .notations = {"defined({0}, {1})"}};
  if (is_defined(op)) return is_binary(op) ? kDefinedBinary : kDefinedUnary;
  return kInfos.at(static_cast<int>(op) - kFirstFunction);
}

std::optional<Op> find_function(std::string_view name) {
  for (const Op op : kFunctions) {
    if (name == info(op).name) return op;
  }
  return std::nullopt;
}

}  // namespace gpsr
