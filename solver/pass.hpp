// One pass over the rows: it scores a point and builds the normal equations there, so no Jacobian is ever stored.
#pragma once

#include <cstdint>

#include "kernels/jacobian.hpp"
#include "solver/gram.hpp"

namespace gpsr {
inline namespace GPSR_ISA {
namespace detail {

/// Rows are summed in chunks of this size, which bounds the rounding of float32 and the wait after a cancel.
inline constexpr std::int64_t kChunkRows = 16384;

template <class Lanes, class Cap>
GPSR_INLINE void differentiate(const LoadedTree<typename Lanes::Scalar, Cap>& tree,
                               const Request<typename Lanes::Scalar>& request, const Frame<Lanes>& frame,
                               Jacobian mode) {
  const Code<Cap>& code = tree.code;
  if constexpr (Cap::kOwnColumns) {
    if (code.has_own_columns) {
      if (mode == Jacobian::kReverse) {
        reverse_columns(code.program, code.tape, frame, code.constants, request.zero_guard);
      } else if (mode == Jacobian::kForward) {
        forward_columns(code.program, code.tape, frame, code.constants, request.zero_guard);
      } else {
        difference_columns(code.program, frame, code.constants, tree.numbers, request.scaling.pivot);
      }
      return;
    }
  }
  propagate_adjoints(code.program, frame, request.zero_guard);
}

/// Multiplies each row's weight by the loss's w(r), and adds to `remainder` what rho(r) has beyond w(r) r^2.
template <class Lanes>
GPSR_INLINE void reweight(const Loss& loss, const Tile<Lanes>& residual, Tile<Lanes>& weight,
                          typename Lanes::Pack& remainder) {
  using M = typename Lanes::Math;
  const auto threshold = static_cast<typename Lanes::Scalar>(loss.threshold);
  if (threshold == 0) return;  // It is too small for float32.
  loss.visit([&]<class Entry>(Entry) GPSR_LAMBDA {
    if constexpr (Entry::kInfo.has_threshold) {
      GPSR_EACH_PACK (p) {
        const auto r = residual.pack[p];
        const auto w = Entry::template weight<M>(r, threshold);
        // Where w is 1 the difference must be zero, and not the rounding error of a fused multiply-add.
        remainder += w < 1 ? weight.pack[p] * (Entry::template value<M>(r, threshold) - w * r * r) : decltype(r){};
        weight.pack[p] *= w;
      }
    }
  });
}

/// The same under a likelihood, for the weights in the spare slot. It also puts the working residuals in their slot.
/// Out of line, it costs the other losses no registers.
template <class Lanes>
GPSR_OUTLINE typename Lanes::Pack reweight_by_likelihood(Loss loss, bool is_scaled,
                                                         LinearScaling<typename Lanes::Scalar> scaling,
                                                         const Tile<Lanes>& observed, Tile<Lanes>* slots) {
  typename Lanes::Pack remainder{};
  const bool is_first = is_scaled && scaling.scale == 0 && scaling.offset == 0;
  loss.visit([&]<class Entry>(Entry) GPSR_LAMBDA {
    if constexpr (Likelihood<Entry>) {
      GPSR_SHORT_FOR (int p = 0; p < Lanes::kPacks; ++p) {
        const auto y = observed.pack[p];
        const auto model =
            is_scaled ? scaling.scale * slots[kValue].pack[p] + scaling.offset : slots[kResidual].pack[p] + y;
        const auto row = working_row<Entry, typename Lanes::Math>(model, y, loss.has_link, is_first);
        remainder += slots[kSpare].pack[p] * (row.loss - row.weight * row.residual * row.residual);
        slots[kSpare].pack[p] *= row.weight;
        slots[kResidual].pack[p] = row.residual;
      }
    }
  });
  return remainder;
}

template <class Lanes, class Cap>
GPSR_INLINE void pass_inline(const Task& task, const LoadedTree<typename Lanes::Scalar, Cap>& tree,
                             const Request<typename Lanes::Scalar>& request, std::int64_t begin, std::int64_t end,
                             Tile<Lanes>* slots, typename Lanes::Scalar* gram) {
  using T = typename Lanes::Scalar;
  const Code<Cap>& code = tree.code;
  const DataView<T>& data = task.datasets[request.dataset].template view<T>();
  const std::int64_t target = data.targets - data.inputs + request.tree * data.target_stride;
  const std::int64_t weights = data.weights - data.inputs;
  const auto stride_bytes = static_cast<std::uint32_t>(data.stride * sizeof(T));
  const LinearScaling<T> scaling = request.scaling;
  const int count = code.column_count();
  const int dense = task.options.method == Method::kGradientDescent ? code.linear : count;
  const bool is_reweighted = task.options.loss.is_robust() || task.options.loss.is_likelihood();
  load_numbers(slots, tree.numbers, code.program.numbers);

  typename GramSums<Lanes, Cap>::Rest rest;
  for (std::int64_t chunk = begin; chunk < end; chunk += kChunkRows) {
    GramSums<Lanes, Cap> sums(count, dense, rest);
    typename Lanes::Pack remainder{};
    const auto rows = static_cast<int>(end - chunk < kChunkRows ? end - chunk : kChunkRows);
    const T* const inputs = data.inputs + chunk + Lanes::offset();
    bool is_invalid = false;
    for (int row = 0; row < rows && !is_invalid; row += Lanes::kRows) {
      const Frame<Lanes> frame{slots, inputs + row, stride_bytes};
      prefetch(tile_at<Lanes>(frame.inputs + target));
      Tile<Lanes> value;
      evaluate<Cap::kTaped>(code.program, frame, row == 0, value);
      // Most invalid trees show it at once. Their residuals still go into the sums.
      if (row == 0 && rows > Lanes::kRows) is_invalid = Lanes::any(Lanes::Math::any(value.pack[0] * 0 != 0));
      const auto& observed = Lanes::read_only(tile_at<Lanes>(frame.inputs + target));
      if (code.linear > 0 || (Cap::kOwnColumns && code.has_own_columns)) {
        GPSR_EACH_PACK (p) value.pack[p] -= scaling.pivot;
        assign(slots[kValue], value);
        GPSR_EACH_PACK (p) value.pack[p] = scaling.scale * value.pack[p] + (scaling.offset - observed.pack[p]);
      } else {
        GPSR_EACH_PACK (p) value.pack[p] -= observed.pack[p];
      }
      assign(slots[kResidual], value);
      if constexpr (Cap::kTaped) differentiate(tree, request, frame, task.options.jacobian);

      Tile<Lanes> weight;
      assign(weight, Lanes::read_only(tile_at<Lanes>(frame.inputs + weights)));
      if (is_reweighted && task.options.loss.is_robust()) {
        reweight(task.options.loss, slots[kResidual], weight, remainder);
      } else if (is_reweighted) {
        assign(slots[kSpare], weight);
        remainder += reweight_by_likelihood(task.options.loss, code.linear > 0, scaling,
                                            tile_at<Lanes>(frame.inputs + target), slots);
        assign(weight, slots[kSpare]);
      }
      sums.add_tile(frame, code.columns, weight);
    }
    sums.reduce(chunk == begin, gram);
    const T excess = is_reweighted ? Lanes::sum(remainder) : 0;
    if (Lanes::rank() == 0) gram[triangle(count)] = chunk == begin ? excess : gram[triangle(count)] + excess;
    if (is_invalid || (chunk + rows < end && Lanes::any(task.is_cancelled()))) return;
  }
}

template <class Lanes, class Cap>
GPSR_OUTLINE void pass_outline(const Task& task, const LoadedTree<typename Lanes::Scalar, Cap>& tree,
                               const Request<typename Lanes::Scalar>& request, std::int64_t begin, std::int64_t end,
                               Tile<Lanes>* slots, typename Lanes::Scalar* gram) {
  pass_inline(task, tree, request, begin, end, slots, gram);
}

}  // namespace detail

/// Passes the rows from `begin`, a multiple of kRowPadding, to `end`. Every thread of the group must call it, each
/// with Cap::kSlots slots of its own; `gram` is whole after a sync. An invalid tree leaves NaN or infinity there.
template <class Lanes, class Cap>
GPSR_INLINE void pass(const Task& task, const LoadedTree<typename Lanes::Scalar, Cap>& tree,
                      const Request<typename Lanes::Scalar>& request, std::int64_t begin, std::int64_t end,
                      Tile<Lanes>* slots, typename Lanes::Scalar* gram) {
  // Inlined, a warp knows which kind of memory each pointer is to. Otherwise the runners share one copy.
  if constexpr (Lanes::kSize > 1) {
    detail::pass_inline(task, tree, request, begin, end, slots, gram);
  } else {
    detail::pass_outline(task, tree, request, begin, end, slots, gram);
  }
}

}  // namespace GPSR_ISA
}  // namespace gpsr
