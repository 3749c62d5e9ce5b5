// Linear least squares that grows by a column, or shrinks by a constraint, at a time.
//
// The columns A are kept as Q = A W, which is orthonormal (Chen, Billings and Luo 1989). The coefficients are W Q'y,
// and up to the noise's variance their covariance is W W'. Every lane must make each call, with the same arguments.
#pragma once

#include <cmath>

#include "engine/search/regression/columns.hpp"

namespace gpsr::regression {
inline namespace GPSR_ISA {

template <class Lanes>
class LeastSquares {
 public:
  using T = typename Lanes::Scalar;
  using Pack = typename Lanes::Pack;

  /// The lanes share it.
  struct Memory {
    double inverse[kMostColumns][kMostColumns + 1];  ///< W. The odd stride spreads a column over a GPU's banks.
    double coefficients[kMostColumns];
    double spare[kMostColumns];
  };

  /// That the coefficient `first` is `sign` times `second`, or with a sign of zero that it is zero.
  struct Constraint {
    int first;
    int second;
    int sign;
  };

  /// The residual's column holds y.
  GPSR_INLINE LeastSquares(const Columns<Lanes>& columns, Memory& memory)
      : columns_(columns), memory_(memory), squares_(columns.dot(columns.residual(), columns.residual())) {
    rounding_ = kRoundingShare * squares_;
  }

  [[nodiscard]] GPSR_INLINE int count() const { return count_; }
  /// The sum of squares, which stays above what rounding leaves.
  [[nodiscard]] GPSR_INLINE T loss() const { return squares_ + rounding_; }
  [[nodiscard]] GPSR_INLINE bool is_exact() const { return squares_ < rounding_; }
  [[nodiscard]] GPSR_INLINE double coefficient(int column) const { return memory_.coefficients[column]; }
  /// Columns that it has visited.
  [[nodiscard]] GPSR_INLINE int work() const { return work_; }

  /// What the loss would be with this column too.
  [[nodiscard]] GPSR_INLINE T loss_with(const T* column) {
    const T* others[kAtOnce] = {column, columns_.residual()};
    T products[kAtOnce];
    T raw = 0;
    T along = 0;
    T within = 0;
    // The column itself and the residual stand before the basis, so that they share its loads and sums.
    for (int first = -2; first < count_; first += kAtOnce) {
      GPSR_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        if (first + i >= 0) others[i] = first + i < count_ ? columns_.basis(first + i) : column;
      }
      columns_.template dots<kAtOnce>(column, others, products);
      if (first < 0) {
        raw = products[0];
        along = products[1];
        work_ += kAtOnce;
        if (!(raw > kLeastSquares && is_finite(raw) && along * (along / raw) > kLeastExplained * squares_))
          return loss();
      }
      GPSR_UNROLL
      for (int i = 0; i < kAtOnce; ++i) within += first + i >= 0 && first + i < count_ ? products[i] * products[i] : 0;
    }
    work_ += count_;
    const T rest = squares_ - along * (along / ((raw > within ? raw - within : 0) + kLeastShare * raw));
    return (rest > 0 ? rest : 0) + rounding_;
  }

  /// Takes the column in, unless the others leave under this share of its squares. It is overwritten.
  GPSR_OUTLINE bool add(T* column, T least_share) {
    const T raw = columns_.dot(column, column);
    if (!(raw > kLeastSquares && is_finite(raw))) return false;
    Lanes::sync();
    GPSR_SHARED_FOR (i, count_) memory_.spare[i] = 0;
    // Gram-Schmidt, and again if it cancelled much: twice is enough (Kahan; Parlett 1980).
    T left = raw;
    for (int round = 0; round < (left < raw / 16 ? 2 : 1) && left > least_share * raw; ++round) {
      for (int i = 0; i < count_; ++i) {
        const T product = columns_.dot(column, columns_.basis(i));
        columns_.subtract(column, product, columns_.basis(i));
        if (i % Lanes::kSize == Lanes::rank()) memory_.spare[i] += product;
      }
      left = columns_.dot(column, column);
      work_ += 2 * count_;
    }
    if (!(left > least_share * raw)) return false;

    const T shrink = 1 / std::sqrt(static_cast<double>(left));
    T* const unit = columns_.basis(count_);
    columns_.set(unit, column, column, [shrink](Pack a, Pack) GPSR_LAMBDA { return a * shrink; });
    const T product = columns_.dot(unit, columns_.residual());
    columns_.subtract(columns_.residual(), product, unit);
    squares_ = columns_.dot(columns_.residual(), columns_.residual());
    Lanes::sync();
    GPSR_SHARED_FOR (i, count_ + 1) {
      double entry = i == count_ ? 1 : 0;
      for (int j = i; j < count_; ++j) entry -= memory_.inverse[i][j] * memory_.spare[j];
      memory_.inverse[count_][i] = 0;
      memory_.inverse[i][count_] = entry * shrink;
      memory_.coefficients[i] = (i == count_ ? 0 : memory_.coefficients[i]) + entry * shrink * product;
    }
    Lanes::sync();
    ++count_;
    return true;
  }

  /// What it would add to the loss.
  [[nodiscard]] GPSR_INLINE T cost_of(Constraint constraint) const {
    const double miss = violation(constraint);
    return static_cast<T>(miss * miss / variance(constraint));
  }

  /// No column may be added afterwards.
  GPSR_OUTLINE void impose(Constraint constraint) {
    const double miss = violation(constraint);
    const double spread = variance(constraint);
    squares_ += static_cast<T>(miss * miss / spread);
    Lanes::sync();
    GPSR_SHARED_FOR (j, count_) memory_.spare[j] = direction(constraint, j);
    Lanes::sync();
    GPSR_SHARED_FOR (i, count_) {
      double share = 0;
      for (int j = 0; j < count_; ++j) share += memory_.inverse[i][j] * memory_.spare[j];
      share /= spread;
      for (int j = 0; j < count_; ++j) memory_.inverse[i][j] -= share * memory_.spare[j];
      memory_.coefficients[i] -= share * miss;
    }
    Lanes::sync();
  }

 private:
  static constexpr bool kIsNarrow = sizeof(T) == sizeof(float);
  static constexpr int kAtOnce = 4;
  static constexpr T kRoundingShare = kIsNarrow ? 1e-12 : 1e-26;  ///< Of the squares of y.
  static constexpr T kLeastSquares = kIsNarrow ? 1e-28 : 1e-280;  ///< Below this, many rows underflow.
  /// A column that alone explains less of the residual is all but within the basis, or of no use.
  static constexpr T kLeastExplained = kIsNarrow ? 1e-6 : 1e-12;
  /// What the basis leaves of a column is a difference of sums, and known only to this share of them.
  static constexpr T kLeastShare = kIsNarrow ? 1e-6 : 1e-12;

  [[nodiscard]] GPSR_INLINE double violation(Constraint constraint) const {
    return coefficient(constraint.first) - constraint.sign * coefficient(constraint.second);
  }
  [[nodiscard]] GPSR_INLINE double direction(Constraint constraint, int j) const {
    return memory_.inverse[constraint.first][j] - constraint.sign * memory_.inverse[constraint.second][j];
  }
  [[nodiscard]] GPSR_INLINE double variance(Constraint constraint) const {
    double sum = 0;
    for (int j = 0; j < count_; ++j) sum += direction(constraint, j) * direction(constraint, j);
    return sum;
  }

  const Columns<Lanes>& columns_;
  Memory& memory_;
  T squares_;
  T rounding_;
  int count_ = 0;
  int work_ = 0;
};

}  // namespace GPSR_ISA
}  // namespace gpsr::regression
