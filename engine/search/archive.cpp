#include "engine/search/archive.hpp"

#include <algorithm>
#include <utility>

namespace gpsr {
namespace {

constexpr std::size_t kShortTrees = 12;
/// A loss on a few rows is off by about so much.
constexpr double kSampleError = 1.1;
/// Every group starts from the typical one's constants, and the slowest of many must get there.
constexpr int kLongerFitOfGroups = 3;

int niches_of(const SearchPlan& plan) { return plan.config.limits.size * kNichesOfComplexity; }
int nominees_of(const SearchPlan& plan) { return niches_of(plan) * static_cast<int>(plan.data.island_rows.size()); }

std::vector<Promotion> promotions_of(const SearchPlan& plan) {
  std::vector<Promotion> promotions;
  promotions.reserve(plan.data.island_rows.size());
  for (const Samples& rows : plan.data.island_rows) {
    promotions.push_back({plan.loss_floor(rows), promotions.empty() ? 1 : kSampleError});
  }
  return promotions;
}

/// Where the population's own fits are guarded and on the search's rows, the nominees need no other. Nor may they get
/// one that could break a shape constraint, since a nominee's record stands in any case. Groups are always fitted, as
/// their own values are not kept.
Action action_of_nominees(const SearchPlan& plan, bool is_fit_due) {
  if (plan.knowledge.has_groups) return plan.config.constants.schedule.every == 0 ? Action::kScore : Action::kFit;
  if (plan.shape) return Action::kScore;
  return is_fit_due && (plan.explores() || plan.solver.guard == Guard::kNone) ? Action::kFit : Action::kScore;
}

SolverOptions options_of(const SearchPlan& plan, Action action) {
  SolverOptions options = plan.solver;
  options.guard = Guard::kAll;
  if (plan.knowledge.has_groups) options.iterations *= kLongerFitOfGroups;
  options.fit_rows = (std::int64_t{*plan.config.data.search_rows} + kRowPadding - 1) / kRowPadding * kRowPadding;
  if (action == Action::kScore) options.precision = Precision::kFloat64;
  return options;
}

}  // namespace

Archive::Archive(Device& device, const SearchPlan& plan)
    : device_(device),
      plan_(plan),
      loss_floor_(plan.loss_floor(plan.data.archive_rows)),
      evaluator_(device, plan, {&plan.data.archive_rows, 1}, nominees_of(plan)),
      promotions_(device, promotions_of(plan)),
      hall_of_fame_(device, niches_of(plan), plan.tree_size(), plan.has_plain_constants()),
      front_(device, plan.config.limits.size),
      leader_(device, 1),
      hall_of_fame_copy_(device, hall_of_fame_.bytes().size()),
      leader_copy_(device, 1),
      nominees_(device, nominees_of(plan), plan.tree_size(), plan.has_plain_constants()),
      records_(device, std::vector<double>(nominees_.count(), kInfinity)),
      bids_(device, nominees_.count()),
      claims_(device, nominees_.count()),
      actions_(device, nominees_.count()) {
  bids_.clear();
  set_hall_of_fame({});
}

Footprint Archive::footprint(const Device& device, const SearchPlan& plan) {
  return Evaluator::footprint(device, plan, {&plan.data.archive_rows, 1}, nominees_of(plan)) +
         Footprint{2 * Population::bytes_needed(nominees_of(plan), plan.tree_size())};
}

Footprint Archive::solver_footprint(const Device& device, const SearchPlan& plan) {
  const auto of = [&](Action action) {
    const int trees = nominees_of(plan);
    return Evaluator::solver_footprint(device, plan, action, trees, trees, plan.data.archive_rows,
                                       options_of(plan, action));
  };
  return of(action_of_nominees(plan, plan.config.constants.schedule.every != 0)).or_else(of(Action::kScore));
}

void Archive::promote(Population& population, const std::uint8_t* dataset_of, bool is_fit_due, Solver& solver) {
  const Action action = action_of_nominees(plan_, is_fit_due);
  const PopulationView nominees = nominees_.view();
  for_each(device_, population.count(),
           BidForNiche{population.view(), dataset_of, hall_of_fame_.count(), bids_.data()});
  for_each(device_, nominees_.count(),
           Nominate{population.view(), hall_of_fame_.count(), promotions_.data(), bids_.data(), records_.data(), action,
                    nominees, claims_.data(), actions_.data()});
  evaluator_.run(solver, action, nominees, {actions_.data(), nominees_.count()}, nullptr, options_of(plan_, action));
}

void Archive::absorb(const int* skip, GenerationStats* stats) {
  for_each(
      device_, hall_of_fame_.count(),
      FillNiche{nominees_.view(), claims_.data(), actions_.data(), skip, records_.data(), hall_of_fame_.view(), stats});
  publish();
}

void Archive::publish() {
  for_each(device_, 1, ListFront{hall_of_fame_.view(), loss_floor_, front_.data(), leader_.data()});
  hall_of_fame_copy_.fetch(hall_of_fame_.bytes());
  leader_copy_.fetch(leader_);
}

void Archive::set_hall_of_fame(const std::vector<Member>& members) {
  hall_of_fame_.upload(members);
  publish();
  device_.synchronize();
}

BatchView Archive::front() {
  BatchView front = hall_of_fame_.view().trees;
  front.ranges = front_.data();
  front.trees = static_cast<int>(front_.size());
  return front;
}

std::vector<Member> Archive::decode_hall_of_fame(const SearchState& state, const std::string& name) const {
  return decode_members(state, name, plan_.member_limits(hall_of_fame_.count(), true));
}

void Archive::merge(std::vector<Member> others) { set_hall_of_fame(better_of(hall_of_fame(), std::move(others))); }

void Archive::save(SearchState& state) const {
  state["archive.trees"] = encode_members(hall_of_fame());
  state["archive.records"] = encode<double>(records_.download());
}

void Archive::load(const SearchState& state) {
  set_hall_of_fame(decode_hall_of_fame(state, "archive.trees"));
  records_.upload(decode<double>(state, "archive.records", records_.size()));
}

void Archive::rescore() {
  std::vector<Action> actions;
  for (const Member& member : hall_of_fame())
    actions.push_back(member.tree.nodes.empty() ? Action::kNone : Action::kScore);
  actions_.upload(actions);
  records_.upload(std::vector<double>(records_.size(), kInfinity));
  Solver solver(device_);
  evaluator_.run(solver, Action::kScore, hall_of_fame_.view(), {actions_.data(), hall_of_fame_.count()}, nullptr,
                 options_of(plan_, Action::kScore));
  publish();
  device_.synchronize();
}

std::vector<Member> better_of(std::vector<Member> first, std::vector<Member> second) {
  for (std::size_t niche = 0; niche < first.size(); ++niche) {
    if (second[niche].fit.loss < first[niche].fit.loss) first[niche] = std::move(second[niche]);
  }
  return first;
}

std::vector<Member> shortlist(std::vector<Member> hall_of_fame) {
  std::vector<Member> kept;
  std::vector<double> least(kNichesOfComplexity, kInfinity);
  for (std::size_t niche = 0; niche < hall_of_fame.size(); ++niche) {
    const double loss = hall_of_fame[niche].fit.loss;
    // On noisy data a short tree that loses narrowly may be the law, and print shorter than the one that beats it.
    const double allowance = niche < kShortTrees * kNichesOfComplexity ? Nominate::kAllowance : 1;
    if (!(loss < allowance * least[niche % kNichesOfComplexity])) continue;
    for (std::size_t i = niche % kNichesOfComplexity; i < least.size(); ++i) least[i] = std::min(least[i], loss);
    kept.push_back(std::move(hall_of_fame[niche]));
  }
  return kept;
}

}  // namespace gpsr
