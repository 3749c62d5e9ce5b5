// Columns of dates, times of day, booleans and categories, as numbers. All of this throws InputError.
#pragma once

#include <functional>

#include "engine/data/csv/table.hpp"

namespace gpsr {

/// Where no text was kept, the numbers stand for it.
void for_cells(const Column& column, const std::function<void(std::size_t row, std::string_view cell)>& visit);

/// Gives the column these references, and the value of each of its cells.
void set_values(const Table& table, Column& column, CellKind kind, std::vector<std::string> references,
                const std::function<double(std::string_view cell)>& parse);

/// Whether the cell is not missing. No treatment, a minus sign and sodium are categories.
bool is_category(std::string_view cell);

/// Numbers, though most may be replaced by a word such as "n.d.". Python's booleans come as numbers too.
bool holds_readings(const Column& column);

/// Finds out what the column's text is, and gives it values. If it is nothing of use, it stays as it is, and the result
/// says why. `order` is given, or else is set to the one that its dates prove.
std::optional<std::string> convert_text(Table& table, Column& column, std::optional<DateOrder>& order);

/// Gives the column the values that a run with these variables gave its column of that name.
void convert_as(const Table& table, Column& column, const std::string& name, std::span<const Variable> variables,
                std::optional<DateOrder> order);

/// One for each column, or for each of its categories.
std::vector<Variable> variables_of(std::span<const Column* const> columns);

/// The variable's values, from the column that it belongs to.
std::vector<double> values_of(const Variable& variable, const Column& column);

}  // namespace gpsr
