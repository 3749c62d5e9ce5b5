// The table of losses. To add one, write its struct and name it at the end of GPSR_LOSSES.
//
// A loss is a function rho of a row's residual r and a threshold t, and is r^2 near zero. It must scale as a square
// does, rho(k r, k t) = k^2 rho(r, t), since the search rescales the target.
//
// The solver minimizes it by iteratively reweighted least squares (Holland and Welsch 1977). With the row weight
// w(r) = rho'(r) / 2r held fixed, w r^2 has the gradient of rho, so each loss uses the kernels of least squares.
//
// A likelihood's loss is its deviance, twice the log-likelihood that the model lacks of a perfect one. Its weights are
// Fisher's, as for a generalized linear model (McCullagh and Nelder 1989, section 2.5).
//
// `V` and `M` are as in kernels/functions.hpp.
#pragma once

#include <cstdint>

#include "kernels/scalar_math.hpp"

#define GPSR_LOSSES(X) X(Squared) X(Relative) X(Huber) X(Logistic) X(Poisson)

namespace gpsr {

struct LossInfo {
  const char* name;            ///< In a config's `loss`.
  bool has_threshold = false;  ///< Otherwise it is the square.
  bool is_relative = false;    ///< Each row's weight is divided by its target squared, before the solver sees it.
  Op inverse_link = {};        ///< Of a likelihood: from the linear predictor to the mean. A leaf means none.
};

namespace losses {

// clang-format off
#define GPSR_OF_RESIDUAL(name) \
  template <class M, class V, class T> GPSR_INLINE static V name([[maybe_unused]] V r, [[maybe_unused]] T t)

struct Squared {
  static constexpr LossInfo kInfo{"squared"};
  GPSR_OF_RESIDUAL(value) { return r * r; }
  GPSR_OF_RESIDUAL(weight) { return V{} + 1; }
};

struct Relative : Squared {
  static constexpr LossInfo kInfo{.name = "relative", .is_relative = true};
};

/// Huber 1964: past the threshold, the square goes on as its tangent.
struct Huber {
  static constexpr LossInfo kInfo{.name = "huber", .has_threshold = true};
  GPSR_OF_RESIDUAL(value) { return M::abs(r) > t ? t * (2 * M::abs(r) - t) : r * r; }
  GPSR_OF_RESIDUAL(weight) { return M::abs(r) > t ? t / M::abs(r) : V{} + 1; }
};

#define GPSR_OF(name, ...) template <class M, class V> GPSR_INLINE static V name(__VA_ARGS__)

/// For a target of 0 or 1. A mean outside them is invalid.
struct Logistic : Squared {
  using InverseLink = functions::Logistic;
  static constexpr LossInfo kInfo{.name = "logistic", .inverse_link = Op::kLogistic};
  GPSR_OF(variance, V mean) { return mean * (1 - mean); }
  GPSR_OF(deviance, V mean, V y) { return -2 * M::log(y > 0 ? mean : 1 - mean) + 0 * M::sqrt(mean * (1 - mean)); }
  /// From the predictor, which keeps its digits where the mean rounds to 0 or 1.
  GPSR_OF(linked_deviance, V predictor, V /*mean*/, V y) {
    const V against = y > 0 ? -predictor : predictor;
    return 2 * ((against > 0 ? against : against * 0) + M::log1p(M::exp(-M::abs(against))));
  }
  /// A mean near the reading, and its predictor, for the first step.
  GPSR_OF(first_mean, V y) { return (2 * y + 1) / 4; }
  GPSR_OF(link, V mean) { return M::log(mean / (1 - mean)); }
};

/// For counts. A negative mean is invalid.
struct Poisson : Squared {
  using InverseLink = functions::Exp;
  static constexpr LossInfo kInfo{.name = "poisson", .inverse_link = Op::kExp};
  GPSR_OF(variance, V mean) { return mean; }
  GPSR_OF(deviance, V mean, V y) {
    const V ratio = mean / (y > 0 ? y : V{} + 1);
    const V excess = ratio - 1 - M::log(ratio);
    return y > 0 ? 2 * y * (excess < 0 ? V{} : excess) : 2 * mean + 0 * M::sqrt(mean);
  }
  GPSR_OF(linked_deviance, V /*predictor*/, V mean, V y) { return deviance<M>(mean, y); }
  GPSR_OF(first_mean, V y) { return (2 * y + 1) / 2; }
  GPSR_OF(link, V mean) { return M::log(mean); }
};

#undef GPSR_OF
#undef GPSR_OF_RESIDUAL
// clang-format on

}  // namespace losses

#define GPSR_ENUMERATOR(name) k##name,
enum class LossKind : std::uint8_t { GPSR_LOSSES(GPSR_ENUMERATOR) };
#undef GPSR_ENUMERATOR

#define GPSR_INFO(name) losses::name::kInfo,
inline constexpr LossInfo kLosses[] = {GPSR_LOSSES(GPSR_INFO)};
#undef GPSR_INFO

inline const LossInfo& info(LossKind kind) { return kLosses[static_cast<int>(kind)]; }

template <class Entry>
concept Likelihood = requires { typename Entry::InverseLink; };

/// A row as least squares sees it. With the weight held fixed, weight * residual^2 has the gradient of the loss.
template <class V>
struct WorkingRow {
  V loss;
  V residual;
  V weight;
};

/// `model` is the linear predictor if it `has_link`, and else the mean. With `is_first`, the model is zero on every
/// row, from where Newton's step would overshoot. The step then goes to the fit of the readings' own predictors.
template <Likelihood Entry, class M, class V>
GPSR_INLINE WorkingRow<V> working_row(V model, V y, bool has_link, bool is_first = false) {
  const auto at_least = [](V value, V least) GPSR_LAMBDA { return value < least ? least : value; };
  const V tiny = V{} + functions::scalar_like<V>(1e-30);
  if (!has_link) {
    return {Entry::template deviance<M>(model, y), model - y, 1 / at_least(Entry::template variance<M>(model), tiny)};
  }
  const V mean = Entry::InverseLink::template value<M>(model);
  const V loss = Entry::template linked_deviance<M>(model, mean, y);
  if (is_first) {
    const V near = Entry::template first_mean<M>(y);
    return {loss, -Entry::template link<M>(near), Entry::template variance<M>(near)};
  }
  // A row that the model all but rules out has no weight and a huge residual. This keeps the residual within 8.
  const V weight = at_least(Entry::template variance<M>(mean), M::abs(mean - y) / 8 + tiny);
  return {loss, (mean - y) / weight, weight};
}

struct Loss {
  LossKind kind = LossKind::kSquared;
  double threshold = 0;   ///< Positive if the loss has one.
  bool has_link = false;  ///< Under a likelihood: the formula is the linear predictor, and not the mean.

  /// Returns `use(entry)`, for the loss's struct in the table.
  template <class Use>
  GPSR_INLINE auto visit(const Use& use) const {
#define GPSR_CASE(name) \
  if (kind == LossKind::k##name) return use(losses::name{});
    GPSR_LOSSES(GPSR_CASE)
#undef GPSR_CASE
    return use(losses::Squared{});
  }

  [[nodiscard]] GPSR_INLINE bool is_robust() const { return threshold > 0; }
  [[nodiscard]] GPSR_INLINE bool is_likelihood() const {
    return visit([]<class Entry>(Entry) { return Likelihood<Entry>; });
  }

  /// Of any loss, for a formula's value and the reading.
  [[nodiscard]] GPSR_INLINE WorkingRow<double> on_row(double model, double y, bool is_first = false) const {
    return visit([&]<class Entry>(Entry) -> WorkingRow<double> {
      if constexpr (Likelihood<Entry>) {
        return working_row<Entry, ScalarMath>(model, y, has_link, is_first);
      } else {
        const double r = model - y;
        return {Entry::template value<ScalarMath>(r, threshold), r, Entry::template weight<ScalarMath>(r, threshold)};
      }
    });
  }

  /// For a target that is multiplied by `factor`.
  [[nodiscard]] Loss scaled(double factor) const { return {kind, threshold * factor, has_link}; }

  // These three are not for a likelihood, which needs the reading too.

  [[nodiscard]] GPSR_INLINE double value(double residual) const {
    return visit([&](auto entry) { return entry.template value<ScalarMath>(residual, threshold); });
  }
  [[nodiscard]] GPSR_INLINE double weight(double residual) const {
    return visit([&](auto entry) { return entry.template weight<ScalarMath>(residual, threshold); });
  }
  [[nodiscard]] GPSR_INLINE double derivative(double residual) const { return 2 * residual * weight(residual); }
};

}  // namespace gpsr
