#pragma once

#include <string>
#include <vector>

#include "engine/data/csv/table.hpp"
#include "engine/results/saved_model.hpp"

namespace gpsr {

/// A table to predict for, with its dates and categories read as the model's run read its own.
class NewRows {
 public:
  /// Finds the model's inputs by name. Throws InputError on a missing column, on a group that the run has not seen and,
  /// as `reading` says, on a missing value.
  NewRows(const SavedModel& model, Table table, const DataConfig& reading);

  /// One for each row. NaN, with a warning, where an input or the formula has no finite value.
  std::vector<double> values();

  /// Where so large a share of new readings will fall. Their weights or error bars count if they have the run's column
  /// of them, and an alternative counts if they have its inputs. Throws InputError if the result stores no errors.
  Band band(double level);

  /// A sentence on the rows that lie outside the run's, if any do, and the first of them.
  [[nodiscard]] std::optional<std::pair<std::string, std::size_t>> outside_the_data() const;

  /// With the notes and warnings so far.
  [[nodiscard]] const Table& table() const { return table_; }

 private:
  std::vector<double> read(const Variable& variable, std::size_t column);
  std::optional<std::size_t> read_groups();

  const SavedModel& model_;
  Table table_;
  std::optional<DateOrder> date_order_;
  std::vector<std::vector<double>> inputs_;  ///< The equation's, and then its own constants.
  std::vector<int> groups_;                  ///< Of each row, or negative. Empty if the table does not say.
  std::vector<bool> is_complete_;
};

/// The rows of the config's file. It falls back on the model's own `format` if that cannot be read with the config's.
NewRows read_new_rows(const SavedModel& model, const DataConfig& config);

}  // namespace gpsr
