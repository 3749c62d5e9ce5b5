#include "engine/data/groups.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/error.hpp"

namespace gpsr {

std::vector<std::vector<std::size_t>> rows_by_group(const Groups& groups) {
  std::vector<std::vector<std::size_t>> rows(groups.names.size());
  for (std::size_t row = 0; row < groups.of_row.size(); ++row) rows[groups.of_row[row]].push_back(row);
  return rows;
}

Samples sample_of_groups(const Samples& samples, std::span<const double> weights, std::size_t most) {
  constexpr std::size_t kEnoughRows = 24;
  if (samples.rows() <= most) return stratified_sample(samples, weights, most);
  std::vector<std::vector<std::size_t>> groups = rows_by_group(samples.groups);
  std::erase_if(groups, [](const std::vector<std::size_t>& rows) { return rows.empty(); });
  const std::size_t most_of_group = std::max(kEnoughRows, most / groups.size());
  std::size_t offered = 0;
  for (const std::vector<std::size_t>& rows : groups) offered += std::min(rows.size(), most_of_group);
  std::vector<std::size_t> chosen;
  for (const std::size_t group :
       stratified_rows(groups.size(), std::max<std::size_t>(groups.size() * most / offered, 2))) {
    const std::vector<std::size_t>& rows = groups[group];
    for (const std::size_t place : stratified_rows(rows.size(), most_of_group)) chosen.push_back(rows[place]);
  }
  std::ranges::sort(chosen);
  return take_rows(samples, weights, chosen);
}

RowSplit split_within_groups(const Groups& groups, const DataConfig& config) {
  std::vector<bool> is_held(groups.of_row.size());
  std::mt19937_64 random(1);
  double owed = 0.5;  // The parts of a row that small groups have not given.
  for (std::vector<std::size_t>& rows : rows_by_group(groups)) {
    owed += config.validation * static_cast<double>(rows.size());
    for (; owed >= 1 && rows.size() > 1; rows.pop_back()) {
      if (config.validation_rows == ValidationRows::kRandom) std::swap(rows[random() % rows.size()], rows.back());
      is_held[rows.back()] = true;
      owed -= 1;
    }
    owed -= std::floor(owed);
  }
  RowSplit split;
  for (std::size_t row = 0; row < is_held.size(); ++row) (is_held[row] ? split.held : split.kept).push_back(row);
  if (split.held.empty()) throw InputError("data.validation is too small a share to hold out a row of any group.");
  return split;
}

}  // namespace gpsr
