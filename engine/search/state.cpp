#include "engine/search/state.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "engine/formula/definitions.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// What precedes each tree's nodes and numbers.
struct Heading {
  double loss;
  double scale;
  double offset;
  std::uint8_t size;
  std::uint8_t numbers;
  std::uint8_t complexity;
  std::uint8_t scaling;
  std::uint32_t status;
};
static_assert(sizeof(Heading) == 32 && sizeof(Node) == 4);

template <class T>
void append(Section& section, std::span<const T> values) {
  const Section bytes = encode(values);
  section.insert(section.end(), bytes.begin(), bytes.end());
}

bool is_within(const Heading& heading, const MemberLimits& limits) {
  if (heading.size == 0)
    return limits.may_be_empty && heading.numbers == 0 && std::isinf(heading.loss) && heading.loss > 0;
  return heading.size <= limits.size && heading.numbers <= most_numbers(limits.size) && heading.loss >= 0 &&
         heading.complexity >= (limits.parts.layout.is_set() ? 1 : heading.size) &&
         heading.complexity <= limits.complexity && heading.scaling <= static_cast<int>(Scaling::kScaleAndOffset) &&
         heading.status <= static_cast<unsigned>(FitStatus::kNoConstants);
}

/// A defined function is stored with a code from here on, which stays as it is when the table of functions grows.
constexpr int kFirstStoredDefined = 224;

void shift_defined(std::vector<Node>& nodes, int from, int to) {
  for (Node& node : nodes) {
    if (static_cast<int>(node.op) >= from) node.op = static_cast<Op>(static_cast<int>(node.op) - from + to);
  }
}

/// Whether it has the members of the template, if there is one, and each part reads only its arguments.
bool has_parts(const Tree& tree, const PartSettings& parts) {
  const PartLayout& layout = parts.layout;
  if (!layout.fits(tree.view())) return false;
  for (int part = 0; part < layout.parts; ++part) {
    const TreeView own = layout.member_of(tree.view(), layout.constants + part);
    const auto is_past = [&](Node node) {
      return node.op == Op::kVariable && node.index >= parts.arguments[part].size();
    };
    if (std::any_of(own.nodes, own.nodes + own.size, is_past)) return false;
  }
  return true;
}

/// Whether the tree has no number that it does not read, and shares none unless it may.
bool is_bred(const Tree& tree, bool has_plain_constants) {
  std::set<int> read;
  for (const Node node : tree.nodes) {
    if (is_number(node.op)) read.insert(node.index);
  }
  return read.size() == tree.numbers.size() && (!has_plain_constants || tree.has_plain_constants());
}

}  // namespace

Section encode_members(std::span<const Member> members) {
  Section section;
  for (const auto& [tree, fit, scaling, complexity] : members) {
    const Heading heading{fit.loss,
                          fit.scale,
                          fit.offset,
                          static_cast<std::uint8_t>(tree.nodes.size()),
                          static_cast<std::uint8_t>(tree.numbers.size()),
                          complexity,
                          static_cast<std::uint8_t>(scaling),
                          static_cast<std::uint32_t>(fit.status)};
    append<Heading>(section, {&heading, 1});
    std::vector<Node> nodes = tree.nodes;
    shift_defined(nodes, kFirstDefined, kFirstStoredDefined);
    append<Node>(section, nodes);
    append<double>(section, tree.numbers);
  }
  return section;
}

std::vector<Member> decode_members(const SearchState& state, const std::string& name, const MemberLimits& limits) {
  std::span<const std::uint8_t> rest = find_section(state, name);
  const auto take = [&](void* to, std::size_t bytes) {
    if (bytes > rest.size()) refuse_section(name);
    if (bytes > 0) std::memcpy(to, rest.data(), bytes);
    rest = rest.subspan(bytes);
  };
  std::vector<Member> members;
  while (!rest.empty()) {
    Heading heading{};
    take(&heading, sizeof heading);
    if (!is_within(heading, limits)) refuse_section(name);
    Tree tree{std::vector<Node>(heading.size), std::vector<double>(heading.numbers)};
    take(tree.nodes.data(), tree.nodes.size() * sizeof(Node));
    take(tree.numbers.data(), tree.numbers.size() * sizeof(double));
    shift_defined(tree.nodes, kFirstStoredDefined, kFirstDefined);
    try {
      if (heading.size > 0)
        validate(tree, limits.parts.layout.is_set() ? kMaxArguments : limits.variables, limits.defined);
    } catch (const InputError&) {
      refuse_section(name);
    }
    if (!is_bred(tree, limits.has_plain_constants) || (heading.size > 0 && !has_parts(tree, limits.parts)))
      refuse_section(name);
    const Fit fit{heading.loss, heading.scale, heading.offset, 0, 0, static_cast<FitStatus>(heading.status), false};
    members.push_back({std::move(tree), fit, static_cast<Scaling>(heading.scaling), heading.complexity});
  }
  if (std::cmp_not_equal(members.size(), limits.count)) refuse_section(name);
  return members;
}

}  // namespace gpsr
