// Evolution on the device: ranks a scored population, and breeds the next from it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "operators/islands.hpp"
#include "operators/parts.hpp"
#include "operators/population.hpp"

namespace gpsr {

/// Without a template it is empty.
struct PartSettings {
  PartLayout layout;
  std::vector<std::vector<SampleValues>> arguments;  ///< Of each part.
};

struct BreederSettings {
  std::uint64_t seed = 0;
  int trees = 0;
  std::vector<IslandSettings> island_settings;  ///< One for each island.
  FunctionWeights functions{};
  Limits limits;
  bool linear_scaling = false;
  InitializationSettings initialization;
  SelectionSettings selection;
  CrossoverSettings crossover;
  MutationSettings mutation;
  MigrationSettings migration;
  bool niches = false;
  bool canonical_form = false;
  PartSettings parts;

  [[nodiscard]] Islands islands() const { return {trees, static_cast<int>(island_settings.size())}; }
};

/// Its calls only queue work: a fixed number of launches, and no copy.
class Breeder {
 public:
  Breeder(Device& device, const BreederSettings& settings, std::span<const SampleValues> inputs);

  /// It loads the kernels.
  static Footprint footprint(const Device& device, const BreederSettings& settings);

  /// Fills `children`. It changes nothing that lasts, so a generation can be dropped and bred again.
  /// `parents` must be the population of the last `rank`. In generation 0 the children are random trees.
  void breed(std::int64_t generation, Population& parents, Population& children, const Immigrants& immigrants = {});

  /// Puts each island's scored trees in order, best first, as the next parents. If `skip` points to a nonzero value in
  /// device memory when their turn comes, its kernels do nothing.
  void rank(std::int64_t generation, Population& population, const int* skip = nullptr);
  [[nodiscard]] const Buffer<int>& ranked() const { return order_; }
  /// In device memory: one for each island, or with a template for each of its parts.
  [[nodiscard]] const Grammar* grammars() const { return grammars_.data(); }

  /// Lists each island's trees by loss alone, in device memory that the next such call reuses.
  const int* order_by_loss(Population& population);

 private:
  Device& device_;
  BreederSettings settings_;
  Buffer<SampleValues> inputs_;
  Buffer<IslandSettings> island_settings_;
  Buffer<Grammar> grammars_;

  Buffer<int> order_;
  Buffer<std::uint64_t> weight_through_;

  Buffer<int> bin_sizes_;  ///< For each list of children that a GPU makes.
  Buffer<int> bin_items_;  ///< For two lists in turn.
  Buffer<std::uint64_t> keys_;
  Buffer<std::uint8_t> levels_;
  Buffer<int> loss_order_;
};

}  // namespace gpsr
