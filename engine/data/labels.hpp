// Columns whose cells are names and not quantities: groups, and a target of two classes. All of this throws InputError.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/data/csv/table.hpp"
#include "engine/data/samples.hpp"

namespace gpsr {

inline constexpr std::size_t kMaxGroups = 20000;

// These three give the column its distinct names as `references`, and each row's place among them as its value. Letter
// case does not count, and neither does the spelling of a number: 7, 07 and 7.0 are one name.

/// Numbers come first, by their size, and then words in the order of the alphabet.
void convert_to_groups(Table& table, Column& column);

/// The second is the positive one: 1, true, yes, or else the later in order.
void convert_to_classes(Table& table, Column& column);

/// For new rows, by the names that a run knew. A name that is not among them is refused, or else missing.
void convert_to_known_groups(const Table& table, Column& column, std::span<const std::string> names, bool refuses);

/// Of the kept rows of a converted column. A group without one is left out.
Groups groups_of(const Table& table, const Column& column, const std::vector<bool>& kept);

/// Each kept value must be a whole number that is not negative.
void check_counts(const Table& table, const Column& column, const std::vector<bool>& kept);

}  // namespace gpsr
