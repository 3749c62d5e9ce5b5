// Readies a run: a device that it fits on, its plan for that device, and its starting formulas.
#pragma once

#include <chrono>
#include <memory>

#include "engine/finish/front.hpp"
#include "engine/formula/parse.hpp"
#include "engine/run/large_tables.hpp"
#include "engine/run/peers.hpp"
#include "engine/run/run.hpp"
#include "engine/search/plan.hpp"
#include "kernels/device.hpp"

namespace gpsr {

struct Setup {
  std::unique_ptr<Device> device;
  SearchPlan plan;
  Objective objective;  ///< Of the whole model, on the user's rows.
  std::optional<FinishSample> sample;
  std::vector<Candidate> starts;         ///< The starting formulas, which also go straight to the finish.
  std::vector<ParametricFormula> given;  ///< The same in the user's units and words.
  /// The time that went to starting a GPU and loading its kernels. Where the driver must compile them, that can be
  /// longer than a whole search.
  std::chrono::steady_clock::duration opening{};
};

/// Under "auto", a GPU with too little free memory gives way to the CPU, with a warning. Otherwise a run that would
/// not fit throws InputError.
Setup set_up(const Config& config, const Samples& samples, const RunHooks& hooks);

/// It depends on the kind of device, and never on the number of threads. It leaves the starting trees to the caller.
/// Throws InputError if a rank would have no island.
SearchPlan make_plan(Config config, const Samples& samples, bool is_gpu, Rank rank = {});

/// The same for a config that is resolved already.
SearchPlan make_plan(Config config, const Samples& samples, Knowledge knowledge, Rank rank);

/// Of its search and any side search. It loads their kernels.
Footprint footprint_of_run(const Device& device, const SearchPlan& plan);

/// A formula of the columns, as one of the same columns scaled.
Expression on_scaled_columns(const Expression& formula, const ColumnScaling& scaling);

/// Gives the plan's rows these factors of their weights, as in SearchData. No search may be using it.
void reweigh(SearchPlan& plan, std::vector<double> factors);

/// The same for rare rows of the user's `samples`.
void resample(SearchPlan& plan, const Samples& samples, std::vector<std::size_t> rare_rows);

/// Opens the config's device, and says which and why. A GPU must first agree with the CPU on a few trees: if it does
/// not, "auto" warns and takes the CPU, and "cuda" throws. Ranks take the GPUs in turn, from the config's on.
std::unique_ptr<Device> choose_device(const Config& config, const RunHooks& hooks, Placement placement = {});

}  // namespace gpsr
