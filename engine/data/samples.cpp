#include "engine/data/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>
#include <numeric>

namespace gpsr {
namespace {

constexpr std::size_t kMostRows = 16384;

std::partial_ordering compare_inputs(const Samples& samples, std::size_t a, std::size_t b) {
  for (const std::vector<double>& column : samples.inputs) {
    if (column[a] != column[b]) return column[a] <=> column[b];
  }
  return std::partial_ordering::equivalent;
}

/// The first input that rises or falls from each row to the next, copies aside, as a time does. Or else the first.
std::size_t leading_input(const Samples& samples) {
  for (std::size_t k = 0; k < samples.inputs.size(); ++k) {
    const std::vector<double>& column = samples.inputs[k];
    bool is_strict = std::ranges::is_sorted(column) || std::ranges::is_sorted(column, std::greater());
    for (std::size_t row = 1; is_strict && row < column.size(); ++row) {
      is_strict = column[row] != column[row - 1] || std::is_eq(compare_inputs(samples, row - 1, row));
    }
    if (is_strict) return k;
  }
  return 0;
}

class Hash {
 public:
  void add(const std::string& name) {
    add_word(name.size());
    for (const unsigned char byte : name) add_word(byte);
  }

  void add(const std::vector<double>& column) {
    add_word(column.size());
    for (const double value : column) add_word(std::bit_cast<std::uint64_t>(value + 0.0));  // -0 is 0.
  }

  [[nodiscard]] std::uint64_t value() const { return state_; }

 private:
  /// SplitMix64's mixing, which is one to one.
  void add_word(std::uint64_t word) {
    state_ = (state_ ^ word) + 0x9E3779B97F4A7C15U;
    state_ = (state_ ^ (state_ >> 30U)) * 0xBF58476D1CE4E5B9U;
    state_ = (state_ ^ (state_ >> 27U)) * 0x94D049BB133111EBU;
    state_ ^= state_ >> 31U;
  }

  std::uint64_t state_ = 0;
};

}  // namespace

std::optional<MergedSamples> merge_copies(const Samples& samples) {
  if (samples.rows() > kMostRows || samples.has_error_bars || samples.groups.is_set()) return std::nullopt;
  const auto is_discrete = [](const Variable& input) {
    return input.kind == CellKind::kBoolean || input.kind == CellKind::kCategory;
  };
  if (!samples.variables.empty() && std::ranges::all_of(samples.variables, is_discrete)) return std::nullopt;
  std::vector<std::size_t> order(samples.rows());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t lead = leading_input(samples);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
    if (lead > 0) return samples.inputs[lead][a] < samples.inputs[lead][b];
    return std::is_lt(compare_inputs(samples, a, b));
  });

  Samples merged{.variables = samples.variables,
                 .target_name = samples.target_name,
                 .classes = samples.classes,
                 .units = samples.units};
  merged.inputs.resize(samples.inputs.size());
  std::vector<std::size_t> places(samples.rows());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t row = order[i];
    if (i == 0 || std::is_neq(compare_inputs(samples, order[i - 1], row))) {
      for (std::size_t k = 0; k < merged.inputs.size(); ++k) merged.inputs[k].push_back(samples.inputs[k][row]);
      merged.target.push_back(samples.target[row]);
      merged.weights.push_back(0);
    }
    if (samples.target[row] != merged.target.back()) return std::nullopt;
    merged.weights.back() += samples.weights.empty() ? 1 : samples.weights[row];
    places[row] = merged.rows() - 1;
  }
  if (samples.weights.empty() && merged.rows() == samples.rows()) return std::nullopt;
  return MergedSamples{std::move(merged), std::move(places)};
}

std::string hash_samples(const Samples& samples) {
  Hash hash;
  for (const Variable& variable : samples.variables) hash.add(variable.column);
  hash.add(samples.target_name);
  for (const std::vector<double>& column : samples.inputs) hash.add(column);
  hash.add(samples.target);
  hash.add(samples.weights);
  if (samples.groups.is_set())
    hash.add(std::vector<double>(samples.groups.of_row.begin(), samples.groups.of_row.end()));
  return fmt::format("{:016x}", hash.value());
}

}  // namespace gpsr
