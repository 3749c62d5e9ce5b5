#include "engine/finish/structured/composite.hpp"

#include <algorithm>
#include <numeric>

#include "operators/parts.hpp"

namespace gpsr {

std::vector<double> Composite::constants() const {
  std::vector<double> values = named;
  for (const Expression& part : parts) std::ranges::copy(part.constants(), std::back_inserter(values));
  return values;
}

Composite Composite::with_constants(std::span<const double> values) const {
  // A part that ignores an argument may leave the last constants out of the whole.
  std::vector<double> all = constants();
  std::copy_n(values.begin(), std::min(values.size(), all.size()), all.begin());
  Composite result{{all.begin(), all.begin() + std::ssize(named)}};
  std::size_t next = named.size();
  for (const Expression& part : parts) {
    result.parts.push_back(part.with_constants(std::span(all).subspan(next)));
    next += part.constants().size();
  }
  return result;
}

std::vector<Expression> Composite::numbered_parts() const {
  std::vector<Expression> result = parts;
  auto place = static_cast<int>(named.size());
  for (Expression& part : result) {
    for (int i = 0; i < part.size(); ++i) {
      if (part[i].op == Op::kConstant) part = part.with_subtree(i, Expression::parameter(place++, part[i].value));
    }
  }
  return result;
}

std::optional<Expression> Composite::joined(const Knowledge& knowledge) const {
  if (!knowledge.outer_form) return numbered_parts().front();
  const std::optional<Expression> whole = knowledge.outer_form->filled(numbered_parts());
  return whole ? std::optional(whole->with_constants(constants())) : whole;
}

std::optional<Expression> Composite::written(const Knowledge& knowledge) const {
  const std::optional<Expression> whole = joined(knowledge);
  return whole ? written_out(*whole, knowledge.definitions) : whole;
}

bool Composite::has_shape_of(const Composite& other) const {
  return std::ranges::equal(parts, other.parts,
                            [](const Expression& a, const Expression& b) { return a.has_shape_of(b); });
}

Composite composite_of(const Tree& tree, const Template& form) {
  const PartLayout layout{static_cast<int>(form.constants.size()), static_cast<int>(form.functions.size())};
  const Expression whole = Expression::from_tree(tree);
  Composite composite;
  for (int member = 0; member < layout.members(); ++member) {
    const int root = layout.root_of(tree.nodes.data(), whole.size(), member);
    member < layout.constants ? composite.named.push_back(whole[root].value)
                              : composite.parts.push_back(whole.subtree(root));
  }
  return composite;
}

Expression members_of(const Composite& composite) {
  std::vector<Expression> members;
  std::ranges::transform(composite.named, std::back_inserter(members), Expression::constant);
  members.insert(members.end(), composite.parts.begin(), composite.parts.end());
  return std::accumulate(members.begin() + 1, members.end(), members.front());
}

}  // namespace gpsr
