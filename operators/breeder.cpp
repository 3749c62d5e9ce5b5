#include "operators/breeder.hpp"

#include <algorithm>
#include <numeric>

#include "operators/steps.hpp"

namespace gpsr {
namespace {

/// With a template, the arguments of its parts stand in for the inputs, one part after the other.
std::vector<SampleValues> variables_of(const BreederSettings& settings, std::span<const SampleValues> inputs) {
  if (!settings.parts.layout.is_set()) return {inputs.begin(), inputs.end()};
  std::vector<SampleValues> values;
  for (const std::vector<SampleValues>& part : settings.parts.arguments)
    values.insert(values.end(), part.begin(), part.end());
  return values;
}

int grammars_of_island(const BreederSettings& settings) { return std::max(settings.parts.layout.parts, 1); }

std::vector<Grammar> grammars_of(const BreederSettings& settings, const Buffer<SampleValues>& inputs) {
  const PartLayout& layout = settings.parts.layout;
  Grammar grammar(settings.functions, inputs.data(), static_cast<int>(inputs.size()), settings.limits,
                  settings.initialization, settings.linear_scaling && !layout.is_set());
  grammar.limits.size += layout.free_nodes();
  grammar.limits.depth += layout.free_nodes() / 2;
  std::vector<Grammar> grammars;
  for (const IslandSettings& island : settings.island_settings) {
    grammar.most_nodes = std::min(island.most_nodes, settings.limits.size) + layout.free_nodes();
    grammar.inputs = inputs.data();
    if (layout.parts == 0) grammars.push_back(grammar);
    for (const std::vector<SampleValues>& arguments : settings.parts.arguments) {
      grammar.variables = static_cast<int>(arguments.size());
      grammars.push_back(grammar);
      grammar.inputs += arguments.size();
    }
  }
  return grammars;
}

std::size_t bin_entries(const Device& device, const BreederSettings& settings) {
  return device.is_gpu() ? std::size_t{2} * Recipe::kBins * settings.trees : 0;
}

Variation variation_of(const BreederSettings& settings) {
  const double guided = settings.mutation.guided_weight.value_or(0);
  const double classic = std::accumulate(settings.mutation.weights.begin(), settings.mutation.weights.end(), 0.0);
  Variation variation{.selection = settings.selection,
                      .crossover = settings.crossover,
                      .migration = settings.migration,
                      .mutation_rate = settings.mutation.rate,
                      .mutation_depth = settings.mutation.depth,
                      .guided_share = guided > 0 ? guided / (guided + classic) : 0,
                      .canonical_form = settings.canonical_form};
  const double largest = std::ranges::max(settings.mutation.weights);
  double total = 0;
  for (int kind = 0; kind < kMutationCount && largest > 0; ++kind) {
    total += settings.mutation.weights[kind] / largest;
    variation.mutation_totals[kind] = static_cast<float>(total);
  }
  return variation;
}

}  // namespace

Breeder::Breeder(Device& device, const BreederSettings& settings, std::span<const SampleValues> inputs)
    : device_(device),
      settings_(settings),
      inputs_(device, variables_of(settings, inputs)),
      island_settings_(device, settings.island_settings),
      grammars_(device, grammars_of(settings, inputs_)),
      order_(device, settings.trees),
      weight_through_(device, settings.trees),
      bin_sizes_(device, (2 * Breeding::kAttempts + 1) * (Recipe::kBins + 1)),
      bin_items_(device, bin_entries(device, settings)),
      keys_(device, settings.trees),
      levels_(device, settings.trees),
      loss_order_(device, settings.trees) {}

Footprint Breeder::footprint(const Device& device, const BreederSettings& settings) {
  constexpr std::size_t kBytesOfTree = 2 * sizeof(std::uint64_t) + 2 * sizeof(int) + 1;
  const std::size_t bytes_of_island = sizeof(IslandSettings) + sizeof(Grammar) * grammars_of_island(settings);
  Footprint total{kBytesOfTree * settings.trees + bytes_of_island * settings.island_settings.size() +
                  sizeof(int) * bin_entries(device, settings)};
#define GPSR_ADD(Step) total = total + load_step<Step>(device);
  GPSR_OPERATOR_STEPS(GPSR_ADD)
#undef GPSR_ADD
  return total;
}

void Breeder::breed(std::int64_t generation, Population& parents, Population& children, const Immigrants& immigrants) {
  const Islands islands = settings_.islands();
  const Breeding breeding{.settings = island_settings_.data(),
                          .grammars = grammars_.data(),
                          .layout = settings_.parts.layout,
                          .variation = variation_of(settings_),
                          .seed = settings_.seed,
                          .generation = generation,
                          .islands = islands,
                          .parents = parents.view(),
                          .order = order_.data(),
                          .weight_through = weight_through_.data(),
                          .immigrants = immigrants,
                          .children = children.view()};
  if (!device_.is_gpu()) return for_each_on_cpu(device_, islands.trees, MakeTree{breeding});

  std::size_t lists = 0;
  const auto next_list = [&] {
    const std::size_t list = lists++;
    return Bins{bin_sizes_.data() + list * (Recipe::kBins + 1), bin_items_.data() + list % 2 * (bin_items_.size() / 2),
                Recipe::kBins, islands.trees};
  };
  bin_sizes_.clear();
  Bins to_edit = next_list();
  for_each_on_gpu(device_, islands.trees, ListChild{breeding, to_edit});
  for (int attempt = 0; attempt < Breeding::kAttempts; ++attempt) {
    const Bins to_check = next_list();
    for_each_on_gpu(device_, islands.trees, EditChild{breeding, attempt, to_edit, to_check});
    to_edit = next_list();
    for_each_on_gpu(device_, islands.trees, CheckChild{breeding, attempt, to_check, to_edit});
  }
}

void Breeder::rank(std::int64_t generation, Population& population, const int* skip) {
  const Islands islands = settings_.islands();
  for_each(device_, islands.count,
           RankIsland{population.view(), islands, island_settings_.data(), settings_.niches, settings_.seed, generation,
                      skip, keys_.data(), levels_.data(), order_.data()});
  if (settings_.selection.method != Selection::kProportional) return;
  for_each(device_, islands.count,
           WeighByLoss{population.view(), islands, order_.data(), skip, weight_through_.data()});
}

const int* Breeder::order_by_loss(Population& population) {
  for_each(device_, settings_.islands().count,
           RankIsland{.population = population.view(),
                      .islands = settings_.islands(),
                      .settings = island_settings_.data(),
                      .all_keys = keys_.data(),
                      .order = loss_order_.data()});
  return loss_order_.data();
}

}  // namespace gpsr
