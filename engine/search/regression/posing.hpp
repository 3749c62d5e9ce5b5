// Draws a generation's problems.
#pragma once

#include "engine/search/regression/atoms.hpp"
#include "engine/search/regression/layout.hpp"
#include "kernels/for_each.hpp"

namespace gpsr::regression {

class Poser {
 public:
  GPSR_INLINE Poser(const Sources& sources, int island, Problem& problem, Random& random)
      : grammar_(sources.grammars[island]),
        problem_(problem),
        random_(random),
        index_(sources.draw_good_tree(island, random)),
        tree_(sources.parents.trees[index_]),
        fit_(sources.parents.fits[index_]),
        has_offset_(sources.parents.scaling[index_] == Scaling::kScaleAndOffset) {}

  GPSR_INLINE void pose(const Share& share, int library_size, bool is_turn_to_invert) {
    Problem& p = problem_;
    p.parent = -1;
    p.is_solved = false;
    p.work = 0;
    if (!(fit_.loss <= kLargestLoss) || tree_.size > share.nodes || calls_definition()) return;
    const bool has_many_rows = share.rows > kRowPadding;
    const Effort effort = has_many_rows ? Effort{0.2, 1, 1} : Effort{0.6, 3, 2};
    p.join = p.link = kNoOp;
    p.scale = fit_.scale == 0 ? 1 : fit_.scale;
    p.offset = fit_.offset;
    p.fits_offset = has_offset_;
    p.own_atoms = p.term_count = 0;
    p.is_inverted = has_many_rows ? random_.chance(kInvertedOnManyRows) : is_turn_to_invert;
    p.is_inverted ? pose_inverted() : pose_linearized(effort);
    p.free_constants &= ~shared_constants(tree_.nodes, tree_.size);
    for (int i = 0; i < kDrawnOwnAtoms; ++i) {
      const int node = random_.below(tree_.size);
      if (tree_.nodes[node].length > 1 && tree_.nodes[node].length <= kLongestLibraryAtom) own_atom(node);
    }

    p.divides = grammar_.has(Op::kDiv) && random_.chance(effort.divides);
    p.parsimony = kPriceOfNode * random_.around_one(kPriceRatio) / static_cast<float>(share.counted_rows);
    p.most_work = share.most_work;
    p.seed = random_.bits();
    p.first_library_atom = random_.below(library_size);
    p.library_atoms = random_.below(kMostLibraryAtoms + 1);
    const int kept = tree_.size - (p.join == kNoOp ? tree_.nodes[p.site].length : -1) + (p.link == kNoOp ? 0 : 1);
    const int most = grammar_.limits.size - (grammar_.linear_scaling ? 4 : 0);
    p.room = (most < grammar_.most_nodes ? most : grammar_.most_nodes) - kept + (is_scale_free() ? 2 : 0);
    const int columns = p.term_count + count_bits(p.free_constants) + 4;
    if (p.room > 0 && columns <= share.columns) p.parent = index_;
  }

 private:
  /// On many rows, single steps from more parents gain most.
  struct Effort {
    double divides;  ///< The chance of that.
    int most_steps;  ///< Of a linearized problem.
    int most_tries;
  };

  // The chance of each choice.
  static constexpr double kLinearizedRoot = 0.3;
  static constexpr double kLinearizedFactor = 0.25;
  static constexpr double kInvertedOnManyRows = 0.05;
  static constexpr double kInvertedRoot = 0.4;
  static constexpr double kJoin = 0.4;
  static constexpr double kLink = 0.5;
  static constexpr double kNoOffset = 0.5;  ///< The parent's may only have served what the site lacked.
  static constexpr int kMostInvertedSteps = 9;
  static constexpr int kMostInvertedTries = 3;
  static constexpr int kDrawnOwnAtoms = 4;
  static constexpr float kPriceOfNode = 2;  ///< In chi-squared, within this ratio.
  static constexpr float kPriceRatio = 5;

  [[nodiscard]] GPSR_INLINE bool calls_definition() const {
    bool calls = false;
    for (int i = 0; i < tree_.size; ++i) calls |= is_defined(tree_.nodes[i].op);
    return calls;
  }

  [[nodiscard]] GPSR_INLINE int parent_of(int node) const {
    int above = node + 1;
    while (above - tree_.nodes[above].length >= node) ++above;
    return above;
  }

  /// Whether the node adds its arguments, or multiplies one by a constant.
  [[nodiscard]] GPSR_INLINE bool is_linear(int node) const {
    const Op op = tree_.nodes[node].op;
    if (op == Op::kAdd || op == Op::kSub || op == Op::kNeg) return true;
    return op == Op::kMul && tree_.nodes[node - 1].op == Op::kConstant;
  }

  /// Whether the sum's common factor will merge with another constant.
  [[nodiscard]] GPSR_INLINE bool is_scale_free() const {
    return problem_.join == Op::kMul || problem_.join == Op::kDiv || problem_.site == tree_.size - 1 ||
           tree_.nodes[parent_of(problem_.site)].op == Op::kMul || tree_.nodes[parent_of(problem_.site)].op == Op::kDiv;
  }

  [[nodiscard]] GPSR_INLINE int whole_sum(int node) const {
    while (node < tree_.size - 1 && is_linear(parent_of(node))) node = parent_of(node);
    return node;
  }

  /// A bit for each constant in the subtree.
  [[nodiscard]] GPSR_INLINE std::uint32_t constants_in(int root) const {
    std::uint32_t constants = 0;
    for (int i = root + 1 - tree_.nodes[root].length; i <= root; ++i)
      constants |= tree_.nodes[i].op == Op::kConstant ? 1U << tree_.nodes[i].index : 0;
    return constants;
  }

  GPSR_INLINE void pose_linearized(Effort effort) {
    Problem& p = problem_;
    const int root = tree_.size - 1;
    p.site = random_.chance(kLinearizedRoot) ? root : random_.below(tree_.size);
    p.free_constants = constants_in(root);
    p.outer_term = -1;
    p.steps = 1 + random_.below(effort.most_steps);
    p.tries = 1 + random_.below(effort.most_tries);
    if (tree_.nodes[p.site].length > 1 && random_.chance(kLinearizedFactor)) {
      p.join = Op::kMul;
      return;
    }
    p.site = whole_sum(p.site);
    split_site();
    p.free_constants &= ~constants_in(p.site);
    for (int i = 0; i < p.own_atoms; ++i) p.free_constants |= constants_in(p.own_nodes[i]);
  }

  GPSR_INLINE void pose_inverted() {
    Problem& p = problem_;
    const int root = tree_.size - 1;
    p.site = random_.chance(kInvertedRoot) ? root : draw_node(tree_.nodes, tree_.size, false, random_);
    p.steps = 2 + random_.below(kMostInvertedSteps - 1);
    p.tries = 1 + random_.below(kMostInvertedTries);
    if (random_.chance(kJoin)) {
      const int kind = random_.below(3);
      p.join = kind == 0 ? Op::kMul : (kind == 1 ? Op::kDiv : Op::kAdd);
    }
    if (p.join == Op::kAdd || random_.chance(kLink)) {
      const int kind = random_.below(6);
      p.link = kind < 3 ? Op::kSqrt : (kind == 3 ? Op::kExp : (kind == 4 ? Op::kLog : Op::kSquare));
    }
    if (p.join != kNoOp && !grammar_.has(p.join)) p.join = kNoOp;
    if (p.link != kNoOp && !grammar_.has(p.link)) p.link = kNoOp;
    if (p.join == kNoOp) {
      split_site();  // For its factors, as atoms.
      p.term_count = 0;
    }
    // Only the other terms of the whole tree are the same whatever the site becomes.
    p.outer_term = root;
    while (p.outer_term != p.site && (is_linear(p.outer_term) && tree_.nodes[p.outer_term].op != Op::kMul)) {
      const int right = p.outer_term - 1;
      p.outer_term = p.site > right - tree_.nodes[right].length ? right : right - tree_.nodes[right].length;
    }
    p.free_constants = constants_in(root) & ~constants_in(p.outer_term);
    if (p.join == Op::kAdd && p.outer_term == p.site) {
      p.outer_term = -1;
      p.free_constants = constants_in(root);
    }
    if (p.outer_term == root && random_.chance(kNoOffset) && (p.link != kNoOp || p.join != kNoOp || p.site != root)) {
      p.offset = 0;
      p.fits_offset = false;
    }
    if (p.site == root && p.join == kNoOp) p.scale = 1;
  }

  /// Negative if there is no room for it.
  GPSR_INLINE int own_atom(int node) {
    Problem& p = problem_;
    int place = 0;
    while (place < p.own_atoms && p.own_nodes[place] != node) ++place;
    if (place == kMostOwnAtoms) return -1;
    if (place == p.own_atoms) p.own_nodes[p.own_atoms++] = node;
    return kFirstOwnAtom + place;
  }

  /// Into terms, less their coefficients. A site of too many stays one.
  GPSR_INLINE void split_site() {
    Problem& p = problem_;
    bool fits = true;
    for (int node = p.site; node > p.site - tree_.nodes[p.site].length && fits; --node) {
      if (is_linear(node) || is_number(tree_.nodes[node].op)) continue;
      fits = p.term_count < kMostTerms - 1 && split_term(node, p.terms[p.term_count]);
      if (fits && p.terms[p.term_count].count > 0) ++p.term_count;
      node -= tree_.nodes[node].length - 1;
    }
    if (fits) return;
    p.own_atoms = 0;
    p.term_count = 1;
    p.terms[0] = {};
    p.terms[0].multiply(own_atom(p.site), 1);
  }

  GPSR_INLINE bool split_term(int root, Term& term) {
    constexpr double kNearWhole = 0.01;
    constexpr int kLargest = 16;
    std::int8_t exponents[kMaxNodes];  // A GPU reserves this kernel's stack for every thread.
    exponents[root] = 1;
    term = {};
    for (int node = root; node > root - tree_.nodes[root].length; --node) {
      const Node own = tree_.nodes[node];
      const int exponent = exponents[node];  // NOLINT(bugprone-signed-char-misuse): it is a number.
      double power = own.op == Op::kSquare ? 2 : 0;
      if (own.op == Op::kPow && is_number(tree_.nodes[node - 1].op)) power = tree_.numbers[tree_.nodes[node - 1].index];
      const double whole = std::rint(power);
      if (own.op == Op::kMul || own.op == Op::kDiv) {
        exponents[left_child(tree_.nodes, node)] = exponent;
        exponents[node - 1] = own.op == Op::kMul ? exponent : -exponent;
      } else if (whole != 0 && std::abs(power - whole) < kNearWhole && std::abs(whole * exponent) <= kLargest) {
        exponents[node - 1] = static_cast<int>(whole) * exponent;
        if (own.op == Op::kPow) exponents[node - 2] = exponents[node - 1];
      } else if (!is_number(own.op)) {
        const int atom = own.op == Op::kVariable ? own.index : own_atom(node);
        if (atom < 0 || !term.multiply(atom, exponent)) return false;
        node -= own.length - 1;
      }
    }
    return true;
  }

  const Grammar& grammar_;
  Problem& problem_;
  Random& random_;
  int index_;
  TreeView tree_;
  const Fit& fit_;
  bool has_offset_;
};

/// For each problem, and then for each tree of the library.
struct PoseProblem {
  static constexpr int kGrain = kHeavyStep;
  Sources sources;
  Task task;
  Allotment allotment;
  std::uint64_t seed;
  std::int64_t generation;

  GPSR_INLINE void operator()(int index) const {
    Random random(seed, generation, index, Purpose::kRegression);
    const int problems = task.shares[0].problems + task.shares[1].problems;
    if (index < problems) {
      Poser(sources, allotment.island_of(index), task.problems[index], random)
          .pose(task.shares[index < task.shares[0].problems ? 0 : 1], task.library.trees,
                index % kProblemsOfInverted == 0);
      return;
    }
    TreeBuilder atom;
    TreeBuilder piece;
    AtomDrawer(sources, random).draw(atom, piece);
    store(atom, task.library, index - problems);
  }
};

}  // namespace gpsr::regression
