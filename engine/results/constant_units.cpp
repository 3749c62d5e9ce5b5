#include "engine/results/constant_units.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

#include "engine/formula/evaluate.hpp"
#include "engine/results/unit_equations.hpp"

namespace gpsr {
namespace {

/// The keys of the unknowns. A constant has its place, or if it is `split`, one for each node. Units that the formula
/// leaves in doubt come last, so that an equation is solved for any other first.
constexpr int kFirstSplitUnit = 1 << 20;
constexpr int kFirstDoubtfulUnit = 1 << 21;

/// Takes the equations from the leaves up, so that a clash is blamed on the outermost place.
class UnitInference {
 public:
  UnitInference(const Model& model, const UnitVocabulary& vocabulary, const UnitProduct& target, std::set<int> split)
      : model_(model),
        expression_(model.expression),
        vocabulary_(vocabulary),
        equations_(vocabulary),
        places_(expression_.constant_places()),
        split_(std::move(split)) {
    // Each term has the target's unit by itself: beside sin(x), c*t must still have it.
    std::vector<UnitProduct> terms;
    for (const int term : terms_of(expression_.size() - 1)) terms.push_back(unit_at(term, 0));
    for (const UnitProduct& term : terms) require(term, target);
    prefer_pure_numbers();
  }

  /// The shared constants that cannot have one unit in all their places.
  [[nodiscard]] const std::set<int>& split() const { return split_; }

  [[nodiscard]] std::string text_of(int place) const {
    const UnitProduct unit = equations_.reduced({{place, 1}});
    return has_unknowns(unit) ? "" : vocabulary_.text_of(unit);
  }

 private:
  struct Occurrence {
    int key;
    int depth;  ///< The sums and functions around it.
  };

  [[nodiscard]] std::vector<int> terms_of(int node) const {
    const Op op = expression_[node].op;
    if (op == Op::kNeg) return terms_of(node - 1);
    return op == Op::kAdd || op == Op::kSub ? terms_of_both(node) : std::vector{node};
  }

  [[nodiscard]] std::vector<int> terms_of_both(int node) const {
    std::vector<int> terms = terms_of(expression_.first_argument(node));
    for (const int term : terms_of(node - 1)) terms.push_back(term);
    return terms;
  }

  [[nodiscard]] std::vector<int> arguments_of(int node) const {
    return is_binary(expression_[node].op) ? std::vector{expression_.first_argument(node), node - 1}
                                           : std::vector{node - 1};
  }

  UnitProduct unit_at(int node, int depth) {
    const Op op = expression_[node].op;
    if (op == Op::kVariable) return vocabulary_.of_column(expression_[node].index);
    if (op == Op::kLiteral) return {};
    if (op == Op::kConstant) return of_constant(node, depth);
    if (op == Op::kPow) return of_power(node, depth + 1);
    if (is_defined(op)) return of_defined(node, depth + 1);
    const UnitRule rule = info(op).units;
    if (rule == UnitRule::kSame) return is_binary(op) ? of_sum(node, depth + 1) : unit_at(node - 1, depth);
    if (rule == UnitRule::kPower) return times_power({}, unit_at(node - 1, depth + 1), info(op).exponent);
    if (rule == UnitRule::kProduct || rule == UnitRule::kQuotient) {
      UnitProduct first = unit_at(expression_.first_argument(node), depth);
      return times_power(std::move(first), unit_at(node - 1, depth), rule == UnitRule::kProduct ? 1 : -1);
    }
    for (const int argument : arguments_of(node)) {
      const UnitProduct unit = unit_at(argument, depth + 1);
      if (rule == UnitRule::kPure) require(unit, {});
    }
    return {};
  }

  UnitProduct of_constant(int node, int depth) {
    const int key = split_.contains(places_[node]) ? kFirstSplitUnit + node : places_[node];
    occurrences_.push_back({key, depth});
    return {{key, 1}};
  }

  /// A number that stands alone takes the others' unit, like the 2008 of t - 2008. A 1 is pure if they can be.
  UnitProduct of_sum(int node, int depth) {
    std::vector<UnitProduct> terms;
    bool has_one = false;
    for (const int term : terms_of_both(node)) {
      if (expression_[term].op != Op::kLiteral) terms.push_back(unit_at(term, depth));
      has_one = has_one || (expression_[term].op == Op::kLiteral && std::abs(expression_[term].value) == 1);
    }
    if (terms.empty()) return {};
    UnitEquations trial = equations_;
    if (!std::ranges::all_of(terms, [&](const UnitProduct& term) { return trial.add(term, terms.front()); }))
      return of_clashing_terms(terms, node);
    equations_ = std::move(trial);
    if (has_one) equations_.add(terms.front());
    return terms.front();
  }

  UnitProduct of_clashing_terms(const std::vector<UnitProduct>& terms, int node) {
    UnitProduct doubtful{{kFirstDoubtfulUnit + node, 1}};
    std::vector<UnitProduct> open;
    std::ranges::copy_if(terms, std::back_inserter(open),
                         [&](const UnitProduct& term) { return has_unknowns(equations_.reduced(term)); });
    for (const UnitProduct& term : open) require(term, doubtful);
    return doubtful;
  }

  UnitProduct of_power(int node, int depth) {
    const UnitProduct base = unit_at(expression_.first_argument(node), depth);
    require(unit_at(node - 1, depth), {});
    const Expression exponent = expression_.subtree(node - 1);
    if (std::ranges::count(exponent.nodes(), Op::kVariable, &Expression::Node::op) > 0) {
      require(base, {});
      return {};
    }
    const auto places = std::span(places_).subspan(node - exponent.size(), exponent.size());
    if (std::ranges::any_of(places, [](int place) { return place != kUnnamed; })) fitted_bases_.push_back(base);
    const double value = evaluate(exponent, {}, 1).front();
    const auto is_per_group = [&](int place) { return place != kUnnamed && model_.parameters[place].is_per_group; };
    if (std::isfinite(value) && (model_.groups.empty() || std::ranges::none_of(places, is_per_group)))
      return times_power({}, base, value);
    // With no one exponent, only a pure base gives one unit.
    return equations_.add(base) ? UnitProduct() : UnitProduct{{kFirstDoubtfulUnit + node, 1}};
  }

  /// Its body is not known here, and so neither are the units that it takes and gives.
  UnitProduct of_defined(int node, int depth) {
    for (const int argument : arguments_of(node))
      equations_.add(unit_at(argument, depth), {{kFirstDoubtfulUnit + expression_.size() + argument, 1}});
    return {{kFirstDoubtfulUnit + node, 1}};
  }

  /// A clash is a hidden 1 with a unit, unless a shared constant takes part in it.
  void require(const UnitProduct& a, const UnitProduct& b) {
    if (equations_.add(a, b)) return;
    for (const auto& [key, exponent] : a) {
      if (key < kFirstSplitUnit && std::ranges::count(places_, key) > 1) split_.insert(key);
    }
  }

  /// Never settles a unit that is in doubt.
  static void prefer_pure(UnitEquations& equations, const UnitProduct& product) {
    const UnitProduct unit = equations.reduced(product);
    if (!unit.empty() && unit.begin()->first < kFirstDoubtfulUnit) equations.add(unit);
  }

  void prefer_pure_numbers() {
    std::ranges::reverse(occurrences_);
    std::ranges::stable_sort(occurrences_, std::greater(), &Occurrence::depth);
    UnitEquations plain = equations_;
    for (const Occurrence& constant : occurrences_) prefer_pure(plain, {{constant.key, 1}});
    const auto is_pure = [&](const Occurrence& constant) {
      const UnitProduct unit = plain.reduced({{constant.key, 1}});
      return !has_unknowns(unit) && vocabulary_.is_one(unit);
    };
    // In a*(x/b)**n, b has the unit of x, so that no unit depends on the fitted n.
    if (!std::ranges::all_of(occurrences_, is_pure)) {
      for (const UnitProduct& base : fitted_bases_) prefer_pure(equations_, base);
    }
    for (const Occurrence& constant : occurrences_) prefer_pure(equations_, {{constant.key, 1}});
  }

  const Model& model_;
  const Expression& expression_;
  const UnitVocabulary& vocabulary_;
  UnitEquations equations_;
  std::vector<int> places_;  ///< Of each node among the constants.
  std::set<int> split_;
  std::vector<Occurrence> occurrences_;
  std::vector<UnitProduct> fitted_bases_;  ///< Of the powers whose exponents were fitted.
};

void assign_units_in(Model& model, const UnitVocabulary& vocabulary, const UnitProduct& target) {
  for (Model& group : model.groups) assign_units_in(group, vocabulary, target);
  for (std::set<int> split;;) {
    const UnitInference inference(model, vocabulary, target, split);
    if (std::exchange(split, inference.split()) != inference.split()) continue;
    const auto constants = static_cast<int>(model.constants().size());
    for (int place = 0; place < constants; ++place) model.parameters[place].unit = inference.text_of(place);
    return;
  }
}

}  // namespace

void assign_constant_units(Model& model, const Samples& samples) {
  if (samples.units.empty()) return;
  const UnitVocabulary vocabulary(samples.units);
  assign_units_in(model, vocabulary, vocabulary.of_column(samples.units.size() - 1));
}

}  // namespace gpsr
