// Makes a child of a solved problem.
#pragma once

#include "engine/search/regression/posing.hpp"
#include "engine/search/statistics.hpp"

namespace gpsr::regression {

/// Writes a sum as c (A + B + d (C - D) + e), so that c can merge with a constant outside it.
class SumWriter {
 public:
  GPSR_INLINE SumWriter(const Problem& problem, const TreeBuilder& parent, const BatchView& library,
                        const Grammar& grammar, TreeBuilder& out)
      : problem_(problem), parent_(parent), library_(library), grammar_(grammar), out_(out) {}

  GPSR_INLINE void write() {
    constexpr double kNearOne = 1e-4;
    const Term* const terms = problem_.terms;
    double common = 0;
    for (int group = 1; group < problem_.term_count; ++group) {
      if (terms[group].group != group) continue;
      const bool is_first = common == 0;
      if (is_first) common = terms[group].coefficient;
      push_term(terms[group]);
      for (int i = group + 1; i < problem_.term_count; ++i) {
        if (terms[i].group != group) continue;
        push_term(terms[i]);
        const bool is_opposed = (terms[i].coefficient < 0) != (terms[group].coefficient < 0);
        if (is_opposed && !grammar_.has(Op::kSub)) out_.push_with_constant(Op::kMul, -1);
        out_.push(is_opposed && grammar_.has(Op::kSub) ? Op::kSub : Op::kAdd);
      }
      if (is_first) continue;
      out_.push_with_constant(Op::kMul, terms[group].coefficient / common);
      // Sums of up to four terms keep a long one within the limit on depth.
      if (pending_++ % kTermsOfBracket != 0) out_.push(Op::kAdd);
      if (pending_ % kTermsOfBracket == 0) out_.push(Op::kAdd);
    }
    if (pending_ % kTermsOfBracket != 0) out_.push(Op::kAdd);
    const bool has_offset = terms[0].group != kDropped;
    if (common == 0) return out_.push_constant(has_offset ? terms[0].coefficient : 0);
    const bool is_scaled =
        grammar_.linear_scaling && problem_.site == parent_.root() && problem_.join == kNoOp && problem_.link == kNoOp;
    if (is_scaled) return;
    if (has_offset) out_.push_with_constant(Op::kAdd, terms[0].coefficient / common);
    if (std::abs(common - 1) > kNearOne) out_.push_with_constant(Op::kMul, common);
  }

 private:
  static constexpr int kTermsOfBracket = 4;

  GPSR_INLINE void push(Op op) {
    out_.is_invalid |= !grammar_.has(op);
    out_.push(op);
  }

  GPSR_OUTLINE void push_atom(int atom) {
    const int place = atom - kFirstOwnAtom;
    if (place < 0) return out_.push_variable(atom);
    if (place < problem_.own_atoms) return out_.append(parent_, problem_.own_nodes[place]);
    const TreeView tree = problem_.tree_of(atom, {}, library_);
    out_.append(tree, tree.size - 1, Source::kDonor);
  }

  GPSR_INLINE void push_power(int atom, int power) {
    push_atom(atom);
    if (power == 2 && grammar_.has(Op::kSquare)) return out_.push(Op::kSquare);
    if (power > 1 && grammar_.has(Op::kPow)) return out_.push_with_constant(Op::kPow, power);
    for (; power > 1; --power) {
      push_atom(atom);
      out_.push(Op::kMul);
    }
  }

  GPSR_OUTLINE void push_term(const Term& term) {
    int pushed = 0;
    for (int i = 0; i < term.count; ++i) {
      if (term.factors[i].exponent < 0) continue;
      push_power(term.factors[i].atom, term.factors[i].exponent);
      if (pushed++ > 0) out_.push(Op::kMul);
    }
    if (pushed == 0) out_.push_constant(1);
    for (int i = 0; i < term.count; ++i) {
      if (term.factors[i].exponent > 0) continue;
      push_power(term.factors[i].atom, -term.factors[i].exponent);
      push(Op::kDiv);
    }
  }

  const Problem& problem_;
  const TreeBuilder& parent_;
  const BatchView& library_;
  const Grammar& grammar_;
  TreeBuilder& out_;
  int pending_ = 0;
};

/// For each problem. One that brought nothing leaves an empty tree.
struct WriteChild {
  static constexpr int kGrain = kHeavyStep;
  /// So many columns of a regression count as one tree.
  static constexpr int kColumnsOfEvaluation = 40;
  const Problem* problems;
  BatchView parents;
  BatchView library;
  const Grammar* grammar;
  BatchView children;
  GenerationStats* stats;

  GPSR_INLINE void operator()(int index) const {
    const Problem& problem = problems[index];
    atomic_add(&stats->visited_rows, problem.work / kColumnsOfEvaluation);
    TreeBuilder child;
    if (problem.is_solved) write(problem, child);
    store(child, children, index);
  }

 private:
  GPSR_INLINE void write(const Problem& problem, TreeBuilder& child) const {
    child.load(parents[problem.parent]);
    TreeBuilder piece;
    if (problem.join != kNoOp) piece.append(child, problem.site);
    SumWriter(problem, child, library, *grammar, piece).write();
    if (problem.link != kNoOp) piece.push(problem.link);
    if (problem.is_negated) piece.push_with_constant(Op::kMul, -1);
    if (problem.join != kNoOp) piece.push(problem.join);
    child.replace(problem.site, piece);
  }
};

}  // namespace gpsr::regression
