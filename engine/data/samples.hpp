#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/data/units/unit.hpp"
#include "engine/formula/symbols.hpp"
#include "kernels/dataset.hpp"

namespace gpsr {

/// Rows that share a form, and may differ in its constants.
struct Groups {
  std::string column;              ///< Empty if there are no groups.
  std::vector<std::string> names;  ///< In a subsample, some may have no row.
  std::vector<int> of_row;

  [[nodiscard]] bool is_set() const { return !names.empty(); }
};

/// The host's one container of rows: those to explain, or a subsample of them. Every value is finite, and there is at
/// least one row.
struct Samples {
  std::vector<Variable> variables;
  std::vector<std::vector<double>> inputs;  ///< A column for each variable.
  std::string target_name;
  std::vector<double> target;
  std::vector<double> weights;  ///< Empty, or positive: rows of weight 0 are left out.
  bool has_error_bars = false;  ///< Each weight is 1 over the target's variance in that row.
  Groups groups;
  std::vector<std::string> classes;  ///< Of a target with two values: the names of 0 and of 1.
  std::vector<Unit> units;           ///< Empty, or of each input and last of the target.
  /// In order, the rows of a rare regime. A subsample takes more than its share of them, and weighs each less for it.
  std::vector<std::size_t> rare_rows;

  [[nodiscard]] std::size_t rows() const { return target.size(); }
  [[nodiscard]] HostColumns columns() const { return {{inputs.begin(), inputs.end()}, {target}, weights}; }
  [[nodiscard]] std::size_t bytes_on_device() const {
    return Dataset::bytes_needed(std::ssize(target), std::ssize(inputs), 1);
  }
};

struct MergedSamples {
  Samples samples;
  std::vector<std::size_t> places;  ///< For each of the original rows, the one that it became.
};

/// The rows in a fixed order, with each set of copies as one row of their summed weight. A copy is no new evidence,
/// and must not pay for a longer formula. A series stays in the order of its time.
///
/// None if there are neither weights nor copies, or too many rows to sort for nothing. Equal rows are no copies in a
/// table where equal inputs also have different targets, as with repeated measurements; or with error bars; or
/// groups; or where all inputs are categories, whose rows must repeat.
std::optional<MergedSamples> merge_copies(const Samples& samples);

/// 16 hex digits that stand for the names and numbers, however their file was saved. A change to any one number
/// changes them. Checkpoints hold them, so the function must never change. It is no defence against forgery.
std::string hash_samples(const Samples& samples);

}  // namespace gpsr
