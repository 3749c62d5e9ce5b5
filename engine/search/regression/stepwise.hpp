// Stepwise regression (Efroymson 1960) over terms that are too many to list: each is grown a factor at a time.
#pragma once

#include "engine/search/regression/design.hpp"
#include "engine/search/regression/least_squares.hpp"

namespace gpsr::regression {
inline namespace GPSR_ISA {

/// What a worker's lanes share.
template <class Lanes>
struct Workspace {
  typename LeastSquares<Lanes>::Memory fit;
  Term terms[kMostTerms];
  std::uint8_t column_of_term[kMostTerms];
  std::uint8_t nodes_of_term[kMostTerms];
  std::uint8_t nodes_of_atom[kMostOwnAtoms + kMostLibraryAtoms];
};

/// All lanes take every decision alike, from sums that they all receive. Only the leader writes what they share.
template <class Lanes>
class Stepwise {
 public:
  using T = typename Lanes::Scalar;
  using Pack = typename Lanes::Pack;
  using Constraint = typename LeastSquares<Lanes>::Constraint;

  /// The problem's columns must be filled.
  GPSR_INLINE Stepwise(const Task& task, const Problem& problem, const Columns<Lanes>& columns,
                       Workspace<Lanes>& workspace)
      : task_(task),
        problem_(problem),
        columns_(columns),
        shared_(workspace),
        fit_(columns, workspace.fit),
        state_(problem.seed),
        inputs_(task.inputs < kMostInputs ? task.inputs : kMostInputs),
        first_input_(draw(task.inputs)),
        atoms_(inputs_ + problem.own_atoms + problem.library_atoms) {}

  /// Returns whether the sum has changed.
  GPSR_INLINE bool run(int first_fitted, int most_columns) {
    GPSR_SHARED_FOR (i, atoms_ - inputs_)
      shared_.nodes_of_atom[i] = problem_.tree_of(kFirstOwnAtom + i, task_.parents, task_.library).size;
    Lanes::sync();
    add_given(first_fitted);
    const int given = terms_;
    for (int step = 0; step < problem_.steps && terms_ < kMostTerms && fit_.count() < most_columns; ++step) {
      if (fit_.is_exact() || (step > 0 && is_spent())) break;
      Choice best{{}, __builtin_huge_valf()};
      for (int i = 0; i < problem_.tries && (i == 0 || !is_spent()); ++i) {
        const Choice grown = grow(draw_start());
        if (grown.cost < best.cost) best = grown;
      }
      if (best.term.count > 0 && (step == 0 || problem_.is_inverted || best.cost < fit_.loss())) add(best.term);
    }
    const bool has_tied = eliminate();
    bool has_changed = has_tied || problem_.is_inverted;
    for (int i = 1; i < terms_; ++i) has_changed |= (shared_.terms[i].group == kDropped) == (i < given);
    return has_changed && is_finite(fit_.loss());
  }

  /// For the leader.
  GPSR_INLINE void report(Problem& problem) const {
    problem.term_count = terms_;
    for (int i = 0; i < terms_; ++i) {
      problem.terms[i] = shared_.terms[i];
      problem.terms[i].coefficient = fit_.coefficient(shared_.column_of_term[i]);
    }
  }
  [[nodiscard]] GPSR_INLINE int work() const { return fit_.work(); }

 private:
  static constexpr int kMostInputs = 64;  ///< Of a wider table, a problem sees so many neighbours.
  static constexpr int kMostGrowth = 4;
  static constexpr int kLargestExponent = 6;
  /// A column counts as a combination of the others if they leave less than this share of its squares.
  static constexpr T kShareOfTerm = sizeof(T) == sizeof(float) ? 1e-10 : 1e-20;
  static constexpr T kShareOfConstant = 1e-6;  ///< More, since its step must be short enough for a tangent.
  static constexpr T kLeastGain = 1e-4;        ///< Of the loss. With less, a term may be one that the sum has.
  static constexpr double kMostTiedRatio = 1.25;

  struct Choice {
    Term term;
    T cost;  ///< The loss with it, and the price of its nodes.
  };

  [[nodiscard]] GPSR_INLINE bool is_spent() const { return fit_.work() > problem_.most_work; }

  /// From 0 to below `count`. A linear congruential generator is enough to vary the starts.
  GPSR_INLINE int draw(int count) {
    state_ = state_ * 1664525U + 1013904223U;
    return static_cast<int>(state_ * static_cast<std::uint64_t>(count) >> 32U);
  }

  [[nodiscard]] GPSR_INLINE int atom_at(int place) const {
    if (place >= inputs_) return kFirstOwnAtom + place - inputs_;
    return first_input_ + place - (first_input_ + place < task_.inputs ? 0 : task_.inputs);
  }

  /// With the operator that joins it to its term.
  [[nodiscard]] GPSR_INLINE int nodes_of(int atom, int exponent) const {
    const int power = exponent < 0 ? -exponent : exponent;
    if (power == 0) return 0;
    return (atom < kFirstOwnAtom ? 1 : shared_.nodes_of_atom[atom - kFirstOwnAtom]) + (power < 3 ? power : 3);
  }
  /// With its plus sign, and without its coefficient.
  [[nodiscard]] GPSR_INLINE int nodes_of(const Term& term) const {
    int nodes = 0;
    for (int i = 0; i < term.count; ++i) nodes += nodes_of(term.factors[i].atom, term.factors[i].exponent);
    return nodes;
  }
  [[nodiscard]] GPSR_INLINE T price_of(int nodes) const { return 1 + problem_.parsimony * static_cast<T>(nodes); }

  GPSR_INLINE void multiply(T* to, const T* from, int atom, bool divides) const {
    if (divides) {
      columns_.set(to, from, columns_.atom(atom),
                   [](Pack a, Pack b) GPSR_LAMBDA { return a * Lanes::Math::reciprocal(b); });
    } else {
      columns_.set(to, from, columns_.atom(atom), [](Pack a, Pack b) GPSR_LAMBDA { return a * b; });
    }
  }

  GPSR_OUTLINE T* column_of(const Term& term) const {
    T* const column = columns_.term();
    columns_.set(column, columns_.slope(), columns_.slope(), [](Pack a, Pack) GPSR_LAMBDA { return a; });
    for (int i = 0; i < term.count; ++i) {
      const auto [atom, exponent] = term.factors[i];
      for (int times = exponent < 0 ? -exponent : exponent; times > 0; --times)
        multiply(column, column, atom, exponent < 0);
    }
    return column;
  }

  GPSR_INLINE void add(const Term& term) {
    const bool is_new = fit_.add(column_of(term), kShareOfTerm);
    // The offset keeps the first place in any case.
    if (!is_new && term.count > 0) return;
    if (Lanes::rank() == 0) {
      shared_.terms[terms_] = term;
      shared_.terms[terms_].group = is_new ? terms_ : kDropped;
      shared_.column_of_term[terms_] = is_new ? fit_.count() - 1 : 0;
      shared_.nodes_of_term[terms_] = nodes_of(term);
    }
    ++terms_;
    Lanes::sync();
  }

  /// The offset outside the tree costs no nodes, so it comes first. A constant that the terms stand for is held.
  GPSR_INLINE void add_given(int first_fitted) {
    if (problem_.fits_offset) fit_.add(columns_.basis(first_fitted), kShareOfTerm);
    add(Term{});
    for (int i = 0; i < problem_.term_count; ++i) add(problem_.terms[i]);
    if (problem_.outer_term + 1 < task_.parents[problem_.parent].size)
      fit_.add(columns_.basis(first_fitted + 1), kShareOfConstant);
    for (int i = 0; i < count_bits(problem_.free_constants); ++i)
      fit_.add(columns_.basis(first_fitted + 2 + i), kShareOfConstant);
  }

  /// Nothing, one of the sum's terms, or a factor or two. Those are for a term none of whose parts helps alone.
  GPSR_INLINE Term draw_start() {
    const int kind = draw(6);
    if (kind < 2) return {};
    if (kind < 4 && terms_ > 1) return shared_.terms[1 + draw(terms_ - 1)];
    Term term{};
    for (int i = 0; i <= kind % 2; ++i) {
      const int atom = atom_at(draw(draw(4) == 0 ? atoms_ : inputs_));
      term.multiply(atom, problem_.divides && draw(4) == 0 ? -1 : 1);
    }
    return term;
  }

  /// Multiplies or divides by the atom that lowers the cost most, for as long as one does.
  GPSR_OUTLINE Choice grow(const Term& start) {
    Choice best{start, __builtin_huge_valf()};
    const T bar = fit_.loss() * (1 - kLeastGain);
    for (int round = 0; round < kMostGrowth && (round == 0 || !is_spent()); ++round) {
      const T* const column = column_of(best.term);
      const int nodes = nodes_of(best.term) + 2;
      if (round == 0 && start.count > 0) {
        const T loss = fit_.loss_with(column);
        if (loss < bar) best.cost = loss * price_of(nodes);
      }
      int chosen = -1;
      int direction = 0;
      for (int place = 0; place < atoms_; ++place) {
        const int atom = atom_at(place);
        const int present = best.term.exponent_of(atom);
        if (present == 0 && best.term.count == Term::kMostFactors) continue;
        for (int change = 1; change >= (problem_.divides || present > 0 ? -1 : 1); change -= 2) {
          if ((present + change) * change > kLargestExponent) continue;
          const T price = price_of(nodes + nodes_of(atom, present + change) - nodes_of(atom, present));
          multiply(columns_.candidate(), column, atom, change < 0);
          const T loss = fit_.loss_with(columns_.candidate());
          if (!(loss < bar && loss * price < best.cost)) continue;
          best.cost = loss * price;
          chosen = atom;
          direction = change;
        }
      }
      if (chosen < 0) break;
      best.term.multiply(chosen, direction);
    }
    return best;
  }

  [[nodiscard]] GPSR_INLINE int nodes_of_group(int group) const {
    int nodes = 2;
    for (int i = group; i < terms_; ++i) nodes += shared_.terms[i].group == group ? shared_.nodes_of_term[i] : 0;
    return nodes;
  }

  /// Drops terms, and gives pairs of them one coefficient, while that pays or the sum is too long. Returns whether it
  /// tied any.
  GPSR_INLINE bool eliminate() {
    bool has_tied = false;
    for (;;) {
      Constraint cheapest{};
      T least = __builtin_huge_valf();  // For each node that it saves.
      const auto consider = [&](int first, int second, int sign, int saved) GPSR_LAMBDA {
        const T cost = fit_.cost_of({shared_.column_of_term[first], shared_.column_of_term[second], sign}) / saved;
        if (!(cost < least)) return;
        least = cost;
        cheapest = {first, second, sign};
      };
      int nodes = -1;
      for (int i = 0; i < terms_; ++i) {
        if (shared_.terms[i].group != i) continue;
        const int own = nodes_of_group(i);
        nodes += own;
        consider(i, i, 0, own);
        for (int j = 1; j < i; ++j) {
          if (shared_.terms[j].group != j) continue;
          const double ratio =
              fit_.coefficient(shared_.column_of_term[i]) / fit_.coefficient(shared_.column_of_term[j]);
          const double size = ratio < 0 ? -ratio : ratio;
          if (size < kMostTiedRatio && size * kMostTiedRatio > 1) consider(i, j, ratio < 0 ? -1 : 1, 2);
        }
      }
      if (!is_finite(least) || (nodes <= problem_.room && least > problem_.parsimony * fit_.loss())) return has_tied;
      const auto [first, second, sign] = cheapest;
      fit_.impose({shared_.column_of_term[first], shared_.column_of_term[second], sign});
      has_tied |= sign != 0;
      GPSR_SHARED_FOR (i, terms_) {
        if (shared_.terms[i].group == first) shared_.terms[i].group = sign == 0 ? kDropped : second;
      }
      Lanes::sync();
    }
  }

  const Task& task_;
  const Problem& problem_;
  const Columns<Lanes>& columns_;
  Workspace<Lanes>& shared_;
  LeastSquares<Lanes> fit_;
  std::uint32_t state_;
  int inputs_;
  int first_input_;
  int atoms_;
  int terms_ = 0;
};

/// Solves a worker's problems. Every lane must call it.
template <class Lanes>
GPSR_INLINE void solve_problems(const Task& task, int worker, Workspace<Lanes>& workspace) {
  const bool is_main = worker < task.shares[0].workers;
  const Share& share = task.shares[is_main ? 0 : 1];
  const int own = is_main ? worker : worker - task.shares[0].workers;
  const Columns<Lanes> columns(share, own);
  const auto start_of = [&](std::int64_t place)
                            GPSR_LAMBDA { return static_cast<int>(place * share.problems / share.workers); };
  for (int i = start_of(own); i < start_of(own + 1) && !Lanes::any(is_raised(task.cancel_flag)); ++i) {
    Problem& problem = task.problems[share.first_problem + i];
    if (problem.parent < 0) continue;
    // The basis grows toward the Jacobian, and never past the column that it takes in.
    const int first_fitted = problem.term_count + 2;
    const bool is_negated = Design<Lanes>(task, problem, columns).fill_columns(first_fitted);
    Stepwise<Lanes> stepwise(task, problem, columns, workspace);
    const bool has_changed = stepwise.run(first_fitted, share.columns);
    Lanes::sync();
    if (Lanes::rank() == 0) {
      stepwise.report(problem);
      problem.is_negated = is_negated;
      problem.work = static_cast<Counter>(stepwise.work()) * share.rows;
      problem.is_solved = has_changed;
    }
    Lanes::sync();
  }
}

}  // namespace GPSR_ISA
}  // namespace gpsr::regression
