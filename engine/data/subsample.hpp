// Some of the rows, in their order and the same on every platform. A sample has at most `most`, and takes its weights
// from `weights`, which may be empty.
#pragma once

#include "engine/data/options.hpp"
#include "engine/data/samples.hpp"

namespace gpsr {

/// These entries of a column, unless it is empty.
template <class T>
std::vector<T> take(std::span<const T> column, std::span<const std::size_t> rows) {
  std::vector<T> values(column.empty() ? 0 : rows.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = column[rows[i]];
  return values;
}

/// These rows, in this order.
Samples take_rows(const Samples& samples, std::span<const double> weights, std::span<const std::size_t> rows);

/// A stratified sample, for estimates: a random row from each of so many equal stretches of the data.
Samples stratified_sample(const Samples& samples, std::span<const double> weights, std::size_t most);
std::vector<std::size_t> stratified_rows(std::size_t all, std::size_t most);

/// A random sample of which up to half are the extremes of the inputs, so that a formula that is valid on it is nearly
/// always valid on the rest.
Samples sample_with_extremes(const Samples& samples, std::span<const double> weights, std::size_t most);
std::vector<std::size_t> rows_with_extremes(const Samples& samples, std::size_t most);

/// These rows, which are a fair sample, with up to an eighth of them given up for `rare` ones. Both are in order.
Samples take_with_rare_rows(const Samples& samples, std::span<const double> weights, std::vector<std::size_t> rows,
                            std::span<const std::size_t> rare);

struct RowSplit {
  std::vector<std::size_t> kept;
  std::vector<std::size_t> held;
};

/// The rows that `data.validation` holds out, of two or more: at least one and never all. Random ones depend on the
/// number of rows and the share alone, so runs with different seeds can be compared.
RowSplit split_rows(std::size_t rows, const DataConfig& config);

/// Moves the held rows out of `samples`, and returns them.
Samples hold_out(Samples& samples, const RowSplit& split);

}  // namespace gpsr
