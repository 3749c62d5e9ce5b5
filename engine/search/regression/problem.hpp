// The regression mutation rewrites one subtree of a parent, its *site*, as a sum of terms that least squares chooses.
//
// A term is a product of whole powers of *atoms*: inputs, subtrees of the parent, and trees of a library that each
// generation draws from the whole population. Three steps pass a Problem along: posing.hpp draws it, stepwise.hpp
// chooses its terms, and writing.hpp makes the child.
#pragma once

#include <cstdint>

#include "kernels/atomics.hpp"
#include "kernels/tree_batch.hpp"

namespace gpsr::regression {

inline constexpr int kMostOwnAtoms = 24;
inline constexpr int kMostLibraryAtoms = 24;  ///< In one problem.
inline constexpr int kLongestLibraryAtom = 12;
inline constexpr int kMostTerms = kMaxConstants + 2;
/// An atom below this is an input. From here on come a problem's own subtrees, and then its trees of the library.
inline constexpr int kFirstOwnAtom = 32768;

/// Without factors it is the offset.
struct Term {
  static constexpr int kMostFactors = 6;
  struct Factor {
    std::uint16_t atom;
    std::int16_t exponent;
  };

  Factor factors[kMostFactors];
  int count;
  int group;  ///< The first term with a coefficient of the same size, or kDropped.
  double coefficient;

  [[nodiscard]] GPSR_INLINE int exponent_of(int atom) const {
    int exponent = 0;
    GPSR_SHORT_FOR (int i = 0; i < count; ++i) exponent += factors[i].atom == atom ? factors[i].exponent : 0;
    return exponent;
  }

  /// False if there is no room for the factor.
  GPSR_INLINE bool multiply(int atom, int exponent) {
    int place = 0;
    while (place < count && factors[place].atom != atom) ++place;
    if (place == kMostFactors) return false;
    if (place == count) factors[count++] = {static_cast<std::uint16_t>(atom), 0};
    factors[place].exponent = static_cast<std::int16_t>(factors[place].exponent + exponent);
    if (factors[place].exponent == 0) factors[place] = factors[--count];
    return true;
  }
};
inline constexpr int kDropped = -1;

/// Stands for no function.
inline constexpr Op kNoOp = Op::kVariable;

/// With X for the site and H for the sum, the child has `X join link(H)` in its place, or without a join `link(H)`.
struct Problem {
  int parent;  ///< Negative if there is nothing to solve.
  int site;
  Op join;
  Op link;
  /// If so, the sum is fitted to the values that the site should have, by inverting the functions above it (Pawlak,
  /// Wieloch and Krawiec 2015). If not, the whole tree is linearized, as for a step of Gauss-Newton.
  bool is_inverted;
  bool divides;  ///< Whether a new term may have a divisor.
  double scale;
  double offset;
  bool fits_offset;
  int outer_term;  ///< The term of the whole tree whose present values are void, or -1.
  std::uint32_t
      free_constants;  ///< A bit for each of the parent's constants that may move too, for the solver to refit.

  int steps;        ///< Each adds a term,
  int tries;        ///< the best of so many.
  float parsimony;  ///< The share of the loss that a node must save.
  int room;         ///< The nodes that the sum may have.
  int most_work;    ///< In columns visited. Past it, no further term or factor is sought.
  std::uint32_t seed;

  int first_library_atom;
  int library_atoms;
  int own_atoms;
  std::uint8_t own_nodes[kMostOwnAtoms];

  int term_count;
  Term terms[kMostTerms];

  // What stepwise.hpp finds besides the terms.
  bool is_solved;   ///< The child would differ from its parent.
  bool is_negated;  ///< The site should be negative, which its link cannot be.
  Counter work;     ///< Columns visited, times rows.

  /// The subtree that an atom other than an input stands for.
  [[nodiscard]] GPSR_INLINE TreeView tree_of(int atom, const BatchView& parents, const BatchView& library) const {
    const int place = atom - kFirstOwnAtom;
    if (place >= own_atoms) return library[(first_library_atom + place - own_atoms) % library.trees];
    TreeView tree = parents[parent];
    tree.size = tree.nodes[own_nodes[place]].length;
    tree.nodes += own_nodes[place] + 1 - tree.size;
    return tree;
  }
};

}  // namespace gpsr::regression
