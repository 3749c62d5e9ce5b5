#include "engine/search/search.hpp"

#include <algorithm>
#include <utility>

#include "engine/search/steps.hpp"

namespace gpsr {
namespace {

std::vector<std::uint8_t> dataset_of_each_tree(const BreederSettings& settings) {
  std::vector<std::uint8_t> datasets(settings.trees);
  for (int tree = 0; tree < settings.trees; ++tree) {
    datasets[tree] = settings.island_settings[settings.islands().of(tree)].dataset;
  }
  return datasets;
}

/// The most trees that a generation fits.
int most_fitted(const SearchPlan& plan) {
  const ScheduleConfig& schedule = plan.config.constants.schedule;
  if (schedule.trees != FitTrees::kBest) return plan.trees();
  return std::min(plan.trees(), (schedule.best + plan.rank.count - 1) / plan.rank.count);
}

Footprint solver_footprint(const Device& device, const SearchPlan& plan) {
  const auto of_population = [&](Action action, int chosen) {
    return Evaluator::solver_footprint(device, plan, action, plan.trees(), chosen, plan.data.island_rows.front(),
                                       plan.solver);
  };
  const Footprint scoring =
      Archive::solver_footprint(device, plan).or_else(of_population(Action::kScore, plan.trees()));
  return plan.config.constants.schedule.every == 0 ? scoring
                                                   : scoring.or_else(of_population(Action::kFit, most_fitted(plan)));
}

}  // namespace

Search::Search(Device& device, const SearchPlan& plan)
    : device_(device),
      plan_(plan),
      evaluator_(device, plan, plan.data.island_rows, plan.trees()),
      dataset_of_(device, dataset_of_each_tree(plan.breeder)),
      starting_trees_(device, plan.starting_trees),
      breeder_(device, plan.breeder, plan.data.inputs),
      parents_(device, plan.trees(), plan.tree_size(), plan.has_plain_constants()),
      children_(device, plan.trees(), plan.tree_size(), plan.has_plain_constants()),
      actions_(device, plan.trees()),
      solver_(device),
      archive_(device, plan),
      schedule_(plan.config.constants.schedule),
      report_(device, 1),
      report_copy_(device, 1) {
  if (regression::Regressor::is_used(plan)) regressor_.emplace(device, plan, evaluator_.datasets());
  solver_.reserve(solver_footprint(device, plan));
  note_leader();
}

Footprint Search::footprint(const Device& device, const SearchPlan& plan) {
  const int trees = plan.trees();
  const int size = plan.tree_size();
  Footprint total = solver_footprint(device, plan) + Breeder::footprint(device, plan.breeder);
  total = total + Evaluator::footprint(device, plan, plan.data.island_rows, trees) + Archive::footprint(device, plan);
  total.bytes += 2 * (Population::bytes_needed(trees, size) + trees);
  if (regression::Regressor::is_used(plan)) total = total + regression::Regressor::footprint(device, plan);
#define GPSR_ADD(Step) total = total + load_step<Step>(device);
  GPSR_SEARCH_STEPS(GPSR_ADD)
#undef GPSR_ADD
  return total;
}

bool Search::advance(std::span<const Tree> guests) {
  TreeBatch guest_batch = guests.empty() ? TreeBatch() : TreeBatch(device_, guests);
  const std::int64_t generation = progress_.generations;
  const Islands islands = plan_.breeder.islands();
  const FitPlan fit_plan = schedule_.plan(generation);
  const PopulationView children = children_.view();
  GenerationStats* const stats = &report_.data()->stats;
  int* const is_dropped = &report_.data()->is_dropped;
  report_.clear();
  device_.mark_time();

  const bool takes_front = plan_.explores() || plan_.rank.count > 1;
  const bool regresses = regressor_ && fit_plan.is_due && generation > 0;
  const Allotted regressed = regresses ? regressor_->run(generation, parents_, breeder_, stats) : Allotted{};
  breeder_.breed(generation, parents_, children_,
                 {starting_trees_.view(), takes_front ? archive_.front() : BatchView{}, guest_batch.view(), regressed});
  device_.mark_time();

  const bool fits_all = plan_.config.constants.schedule.trees == FitTrees::kAll;
  for_each(device_, islands.trees,
           ChooseWork{children, fit_plan, plan_.breeder.seed, generation, actions_.data(), islands,
                      fits_all ? regressed : Allotted{}});
  solve(Action::kScore, children_, {actions_.data(), islands.trees});
  device_.mark_time();

  if (fit_plan.best > 0) {
    for_each(device_, islands.trees,
             ChooseBest{children, islands, breeder_.order_by_loss(children_), most_fitted(plan_),
                        progress_.fit_generations, actions_.data(), stats});
  }
  if (fit_plan.is_due) solve(Action::kFit, children_, {actions_.data(), most_fitted(plan_)});
  archive_.promote(children_, dataset_of_.data(), fit_plan.is_due, solver_);
  device_.mark_time();

  for_each(device_, 1, NoteCancel{device_.cancel_flag(), is_dropped});
  archive_.absorb(is_dropped, stats);
  breeder_.rank(generation, children_, is_dropped);
  for_each(device_, islands.count,
           CountWork{children, islands, plan_.breeder.selection, breeder_.ranked().data(), actions_.data(), is_dropped,
                     stats});
  report_copy_.fetch(report_);
  device_.mark_time();

  device_.synchronize();
  record(fit_plan);
  return report_copy_.data()->is_dropped == 0;
}

void Search::solve(Action action, Population& population, Subset subset) {
  evaluator_.run(solver_, action, population.view(), subset, dataset_of_.data(), plan_.solver);
}

void Search::record(const FitPlan& fit_plan) {
  const std::vector<double> laps = device_.take_laps();
  stage_seconds_.breed += laps[0];
  stage_seconds_.score += laps[1];
  (fit_plan.is_due ? stage_seconds_.fit : stage_seconds_.score) += laps[2];
  stage_seconds_.rank += laps[3];

  const auto& [stats, is_dropped] = *report_copy_.data();
  if (is_dropped != 0) return;
  std::swap(parents_, children_);
  schedule_.learn(fit_plan, stats);
  ++progress_.generations;
  progress_.fitted = fit_plan.is_due;
  progress_.fit_generations += static_cast<int>(fit_plan.is_due);
  progress_.evaluations += static_cast<double>(stats.visited_rows) / static_cast<double>(plan_.data.search_rows);
  progress_.mean_size = static_cast<double>(stats.nodes) / plan_.trees();
  note_leader();
}

void Search::note_leader() {
  const Leader leader = archive_.leader();
  progress_.best_mse = plan_.data.in_user_units(leader.loss);
  progress_.best_complexity = static_cast<int>(leader.complexity);
}

void Search::merge_migrants(std::vector<Member> migrants) {
  archive_.merge(std::move(migrants));
  note_leader();
}

std::vector<Tree> Search::trees() const {
  std::vector<Tree> trees;
  for (Member& member : parents_.download()) {
    if (!member.tree.nodes.empty()) trees.push_back(std::move(member.tree));
  }
  return trees;
}

}  // namespace gpsr
