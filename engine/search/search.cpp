#include "engine/search/search.hpp"

#include <algorithm>
#include <utility>

#include "engine/search/old_states.hpp"
#include "engine/search/state.hpp"
#include "engine/search/steps.hpp"

namespace gpsr {
namespace {

std::vector<Dataset> upload_datasets(Device& device, const Plan& plan) {
  std::vector<Dataset> datasets;
  datasets.reserve(plan.survey.island_rows.size());
  for (const RowSet& rows : plan.survey.island_rows) datasets.emplace_back(device, rows.columns());
  return datasets;
}

std::vector<std::uint8_t> dataset_of_each_tree(const BreederSettings& settings) {
  std::vector<std::uint8_t> datasets(settings.trees);
  for (int tree = 0; tree < settings.trees; ++tree) {
    datasets[tree] = settings.island_settings[settings.islands().of(tree)].dataset;
  }
  return datasets;
}

/// The most trees that a generation fits.
int most_fitted(const Plan& plan) {
  const ScheduleConfig& schedule = plan.config.constants.schedule;
  if (schedule.trees != FitTrees::kBest) return plan.trees();
  return std::min(plan.trees(), (schedule.best + plan.seat.ranks - 1) / plan.seat.ranks);
}

Footprint solver_footprint(const Device& device, const Plan& plan) {
  const auto of_population = [&](Pass pass, int chosen) {
    const Solver::Shape shape{plan.trees(), chosen, Population::bounds_of(plan.trees(), plan.config.limits.size),
                              static_cast<std::int64_t>(plan.survey.island_rows.front().samples.rows())};
    return Solver::footprint(device, pass, shape, plan.solver);
  };
  const Footprint scoring = Archive::solver_footprint(device, plan).or_else(of_population(Pass::kScore, plan.trees()));
  return plan.config.constants.schedule.every == 0 ? scoring
                                                   : scoring.or_else(of_population(Pass::kFit, most_fitted(plan)));
}

}  // namespace

Search::Search(Device& device, const Plan& plan, std::span<const Tree> starting_trees)
    : device_(device),
      plan_(plan),
      datasets_(upload_datasets(device, plan)),
      dataset_of_(device, dataset_of_each_tree(plan.breeder)),
      starting_trees_(device, starting_trees),
      breeder_(device, plan.breeder, plan.survey.inputs),
      parents_(device, plan.trees(), plan.config.limits.size),
      children_(device, plan.trees(), plan.config.limits.size),
      passes_(device, plan.trees()),
      solver_(device),
      archive_(device, plan),
      schedule_(plan.config.constants.schedule),
      report_(device, 1),
      report_copy_(device, 1) {
  solver_.reserve(solver_footprint(device, plan));
  note_leader();
}

Footprint Search::footprint(const Device& device, const Plan& plan) {
  const int trees = plan.trees();
  const int size = plan.config.limits.size;
  Footprint total = solver_footprint(device, plan) + Breeder::footprint(device, plan.breeder);
  total.bytes += 2 * (Population::bytes_needed(trees, size) + trees) + Archive::bytes_needed(plan);
  for (const RowSet& rows : plan.survey.island_rows) total.bytes += rows.bytes_on_device();
#define GPSR_ADD(Step) total = total + load_step<Step>(device);
  GPSR_SEARCH_STEPS(GPSR_ADD)
#undef GPSR_ADD
  return total;
}

bool Search::advance() {
  const std::int64_t generation = progress_.generations;
  const Islands islands = plan_.breeder.islands();
  const FitPlan fit_plan = schedule_.plan(generation);
  const PopulationView children = children_.view();
  Tally* const tally = &report_.data()->tally;
  int* const is_dropped = &report_.data()->is_dropped;
  report_.clear();
  device_.mark_time();

  const bool takes_front = plan_.explores() || plan_.seat.ranks > 1;
  breeder_.breed(generation, parents_, children_,
                 {starting_trees_.view(), takes_front ? archive_.front() : BatchView{}});
  device_.mark_time();

  for_each(device_, islands.trees, ChooseWork{children, fit_plan, plan_.breeder.seed, generation, passes_.data()});
  solve(Pass::kScore, children_, {passes_.data(), islands.trees});
  device_.mark_time();

  if (fit_plan.best > 0) {
    for_each(device_, islands.trees,
             ChooseBest{children, islands, breeder_.order_by_loss(children_), most_fitted(plan_),
                        progress_.fit_generations, passes_.data(), tally});
  }
  if (fit_plan.is_due) solve(Pass::kFit, children_, {passes_.data(), most_fitted(plan_)});
  archive_.promote(children_, dataset_of_.data(), fit_plan.is_due, solver_);
  device_.mark_time();

  for_each(device_, 1, NoteCancel{device_.cancel_flag(), is_dropped});
  archive_.absorb(is_dropped, tally);
  breeder_.rank(generation, children_, is_dropped);
  for_each(device_, islands.count,
           CountWork{children, islands, plan_.breeder.selection, breeder_.ranked().data(), passes_.data(), is_dropped,
                     tally});
  report_copy_.fetch(report_);
  device_.mark_time();

  device_.synchronize();
  record(fit_plan);
  return report_copy_.data()->is_dropped == 0;
}

void Search::solve(Pass pass, Population& population, Subset subset) {
  const PopulationView view = population.view();
  solver_.run(pass, {view.trees, datasets_, view.fits, view.scaling, subset, dataset_of_.data()}, plan_.solver);
}

void Search::record(const FitPlan& fit_plan) {
  const std::vector<double> laps = device_.take_laps();
  stage_seconds_.breed += laps[0];
  stage_seconds_.score += laps[1];
  (fit_plan.is_due ? stage_seconds_.fit : stage_seconds_.score) += laps[2];
  stage_seconds_.rank += laps[3];

  const auto& [tally, is_dropped] = *report_copy_.data();
  if (is_dropped != 0) return;
  std::swap(parents_, children_);
  schedule_.learn(fit_plan, tally);
  ++progress_.generations;
  progress_.fitted = fit_plan.is_due;
  progress_.fit_generations += static_cast<int>(fit_plan.is_due);
  progress_.evaluations += static_cast<double>(tally.swept_rows) / static_cast<double>(plan_.survey.search_rows);
  progress_.mean_size = static_cast<double>(tally.nodes) / plan_.trees();
  note_leader();
}

void Search::note_leader() {
  const Leader leader = archive_.leader();
  progress_.best_mse = leader.loss * plan_.survey.to_user_loss * plan_.survey.to_user_loss;
  progress_.best_complexity = static_cast<int>(leader.complexity);
}

void Search::welcome(std::vector<Member> migrants) {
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

SearchState Search::save() {
  const std::vector<double> counts{static_cast<double>(progress_.generations),
                                   static_cast<double>(progress_.fit_generations),
                                   static_cast<double>(progress_.fitted),
                                   progress_.evaluations,
                                   progress_.seconds,
                                   progress_.mean_size};
  SearchState state{{"progress", encode<double>(counts)}};
  if (progress_.generations == 0) return state;
  state["schedule"] = encode<Schedule::Memory>({&schedule_.memory(), 1});
  archive_.save(state);
  state["population.trees"] = encode_members(parents_.download());
  return state;
}

void Search::load(const SearchState& state) {
  const std::vector<double> counts = decode<double>(state, "progress", 6);
  if (!std::ranges::all_of(counts, [](double count) { return count >= 0 && count < 1e18; })) refuse_section("progress");
  progress_ = {.generations = static_cast<std::int64_t>(counts[0]),
               .fit_generations = static_cast<std::int64_t>(counts[1]),
               .fitted = counts[2] != 0,
               .evaluations = counts[3],
               .seconds = counts[4],
               .mean_size = counts[5]};
  if (progress_.generations > 0) {
    if (is_format_1(state)) {
      load_sections(from_format_1(state, plan_));
      // Its losses may be on other rows or weights than today's.
      solve(Pass::kScore, parents_, {});
      archive_.rescore();
    } else {
      load_sections(state);
    }
    breeder_.rank(progress_.generations - 1, parents_);
  }
  note_leader();
}

void Search::load_sections(const SearchState& state) {
  schedule_.memory() = decode<Schedule::Memory>(state, "schedule", 1)[0];
  if (schedule_.memory().idle < 0 || schedule_.memory().idle > progress_.generations) refuse_section("schedule");
  archive_.load(state);
  const int size = plan_.config.limits.size;
  parents_.upload(decode_members(state, "population.trees", {plan_.trees(), size, size, datasets_[0].inputs(), false}));
}

}  // namespace gpsr
