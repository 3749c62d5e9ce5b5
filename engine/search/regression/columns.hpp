// A worker's columns, and the arithmetic on them. A thread reads only the rows that it wrote, so they need no sync.
#pragma once

#include "engine/search/regression/layout.hpp"
#include "kernels/interpreter.hpp"

namespace gpsr::regression {
inline namespace GPSR_ISA {

template <class Lanes>
class Columns {
 public:
  using T = typename Lanes::Scalar;
  using Pack = typename Lanes::Pack;
  using Rows = Tile<Lanes>;

  GPSR_INLINE Columns(const Share& share, int worker)
      : slots_(reinterpret_cast<T*>(share.scratch) + worker * share.numbers_of_worker() + Lanes::offset()),
        columns_(slots_ + share.slots() * kRowPadding),
        rows_(share.rows) {
    if constexpr (sizeof(T) == sizeof(float)) {
      data_ = share.narrow;
    } else {
      data_ = share.wide;
    }
  }

  [[nodiscard]] GPSR_INLINE int rows() const { return rows_; }
  [[nodiscard]] GPSR_INLINE Rows& slot(int index) const { return at(slots_, index * Lanes::kRows); }

  // Each points to this thread's first row.
  [[nodiscard]] GPSR_INLINE const T* target() const { return data_.targets + Lanes::offset(); }
  [[nodiscard]] GPSR_INLINE const T* row_weights() const { return data_.weights + Lanes::offset(); }
  /// Of the model's weighted residual with respect to the sum. A term's column is this times its value.
  [[nodiscard]] GPSR_INLINE T* slope() const { return column(0); }
  [[nodiscard]] GPSR_INLINE T* residual() const { return column(1); }
  [[nodiscard]] GPSR_INLINE T* term() const { return column(2); }
  [[nodiscard]] GPSR_INLINE T* candidate() const { return column(3); }
  [[nodiscard]] GPSR_INLINE T* stored_atom(int place) const { return column(Share::kWorkingColumns + place); }
  [[nodiscard]] GPSR_INLINE T* basis(int index) const { return column(Share::kFirstOfBasis + index); }
  [[nodiscard]] GPSR_INLINE const T* atom(int id) const {
    return id < kFirstOwnAtom ? data_.inputs + id * data_.stride + Lanes::offset() : stored_atom(id - kFirstOwnAtom);
  }

  GPSR_INLINE static Rows& at(T* column, int row) { return *reinterpret_cast<Rows*>(column + row); }
  GPSR_INLINE static const Rows& at(const T* column, int row) { return tile_at<Lanes>(column + row); }

  /// A tile of a column, as an operand.
  GPSR_INLINE static Rows load(const T* column, int row) {
    Rows tile;
    assign(tile, at(column, row));
    return tile;
  }

  /// `to = combine(a, b)`.
  template <class Combine>
  GPSR_INLINE void set(T* to, const T* a, const T* b, const Combine& combine) const {
    for (int row = 0; row < rows_; row += Lanes::kRows) {
      Rows left = load(a, row);
      const Rows right = load(b, row);
      GPSR_EACH_PACK (p) left.pack[p] = combine(left.pack[p], right.pack[p]);
      assign(at(to, row), left);
    }
  }

  GPSR_INLINE void subtract(T* from, T times, const T* column) const {
    set(from, from, column, [times](Pack a, Pack b) GPSR_LAMBDA { return a - times * b; });
  }

  /// The products of `column` with each of so many others. Every lane must call it, and all receive the same bits.
  template <int kCount>
  GPSR_INLINE void dots(const T* column, const T* const* others, T* products) const {
    constexpr int kChains = kCount < 4 ? 2 : 1;  // A lone sum would wait for each of its additions.
    Pack sums[kCount][2] = {};
    for (int row = 0; row < rows_; row += Lanes::kRows) {
      const Rows own = load(column, row);
      GPSR_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const Rows other = load(others[i], row);
        GPSR_EACH_PACK (p) sums[i][p % kChains] += own.pack[p] * other.pack[p];
      }
    }
    GPSR_UNROLL
    for (int i = 0; i < kCount; ++i) products[i] = Lanes::sum(kChains == 1 ? sums[i][0] : sums[i][0] + sums[i][1]);
  }

  [[nodiscard]] GPSR_INLINE T dot(const T* a, const T* b) const {
    T product = 0;
    dots<1>(a, &b, &product);
    return product;
  }

 private:
  [[nodiscard]] GPSR_INLINE T* column(int index) const { return columns_ + index * rows_; }

  T* slots_;
  T* columns_;
  int rows_;
  DataView<T> data_;
};

}  // namespace GPSR_ISA
}  // namespace gpsr::regression
