#include "engine/search/archive.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/search/state.hpp"

namespace gpsr {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kShortTrees = 12;
/// A loss on a few rows is off by about so much.
constexpr double kSampleAllowance = 1.1;

int niches_of(const Plan& plan) { return plan.config.limits.size * kNichesOfComplexity; }
int nominees_of(const Plan& plan) { return niches_of(plan) * static_cast<int>(plan.survey.island_rows.size()); }

std::vector<Promotion> promotions_of(const Plan& plan) {
  std::vector<Promotion> promotions;
  promotions.reserve(plan.survey.island_rows.size());
  for (const RowSet& rows : plan.survey.island_rows) {
    promotions.push_back({plan.loss_floor(rows), promotions.empty() ? 1 : kSampleAllowance});
  }
  return promotions;
}

/// Where the population's own fits are guarded and on the search's rows, the nominees need no other.
Pass pass_of_nominees(const Plan& plan, bool is_fit_due) {
  return is_fit_due && (plan.explores() || plan.solver.guard == Guard::kNone) ? Pass::kFit : Pass::kScore;
}

SolverOptions options_of(const Plan& plan, Pass pass) {
  SolverOptions options = plan.solver;
  options.guard = Guard::kAll;
  options.fit_rows = (std::int64_t{*plan.config.data.search_rows} + kRowPadding - 1) / kRowPadding * kRowPadding;
  if (pass == Pass::kScore) options.precision = Precision::kFloat64;
  return options;
}

}  // namespace

Archive::Archive(Device& device, const Plan& plan)
    : device_(device),
      plan_(plan),
      data_(device, plan.survey.rows.columns()),
      promotions_(device, promotions_of(plan)),
      holders_(device, niches_of(plan), plan.config.limits.size),
      front_(device, plan.config.limits.size),
      leader_(device, 1),
      holders_copy_(device, holders_.bytes().size()),
      leader_copy_(device, 1),
      nominees_(device, nominees_of(plan), plan.config.limits.size),
      records_(device, std::vector<double>(nominees_.count(), kInfinity)),
      bids_(device, nominees_.count()),
      claims_(device, nominees_.count()),
      passes_(device, nominees_.count()) {
  bids_.clear();
  set_holders({});
}

std::size_t Archive::bytes_needed(const Plan& plan) {
  return plan.survey.rows.bytes_on_device() + 2 * Population::bytes_needed(nominees_of(plan), plan.config.limits.size);
}

Footprint Archive::solver_footprint(const Device& device, const Plan& plan) {
  const int trees = nominees_of(plan);
  const Solver::Shape shape{trees, trees, Population::bounds_of(trees, plan.config.limits.size),
                            static_cast<std::int64_t>(plan.survey.rows.samples.rows())};
  const Pass pass = pass_of_nominees(plan, plan.config.constants.schedule.every != 0);
  return Solver::footprint(device, pass, shape, options_of(plan, pass))
      .or_else(Solver::footprint(device, Pass::kScore, shape, options_of(plan, Pass::kScore)));
}

void Archive::promote(Population& population, const std::uint8_t* dataset_of, bool is_fit_due, Solver& solver) {
  const Pass pass = pass_of_nominees(plan_, is_fit_due);
  const PopulationView nominees = nominees_.view();
  for_each(device_, population.count(), BidForNiche{population.view(), dataset_of, holders_.count(), bids_.data()});
  for_each(device_, nominees_.count(),
           Nominate{population.view(), holders_.count(), promotions_.data(), bids_.data(), records_.data(), pass,
                    nominees, claims_.data(), passes_.data()});
  solver.run(pass, {nominees.trees, {&data_, 1}, nominees.fits, nominees.scaling, {passes_.data(), nominees_.count()}},
             options_of(plan_, pass));
}

void Archive::absorb(const int* skip, Tally* tally) {
  for_each(device_, holders_.count(),
           FillNiche{nominees_.view(), claims_.data(), passes_.data(), skip, records_.data(), holders_.view(), tally});
  publish();
}

void Archive::publish() {
  for_each(device_, 1, ListFront{holders_.view(), plan_.loss_floor(plan_.survey.rows), front_.data(), leader_.data()});
  holders_copy_.fetch(holders_.bytes());
  leader_copy_.fetch(leader_);
}

void Archive::set_holders(const std::vector<Member>& members) {
  holders_.upload(members);
  publish();
  device_.synchronize();
}

BatchView Archive::front() {
  BatchView front = holders_.view().trees;
  front.ranges = front_.data();
  front.trees = static_cast<int>(front_.size());
  return front;
}

std::vector<Member> Archive::decode_holders(const SearchState& state, const std::string& name) const {
  const int size = plan_.config.limits.size;
  return decode_members(state, name, {holders_.count(), size, size, data_.inputs(), true});
}

void Archive::merge(std::vector<Member> others) { set_holders(better_holders(holders(), std::move(others))); }

void Archive::save(SearchState& state) const {
  state["archive.trees"] = encode_members(holders());
  state["archive.records"] = encode<double>(records_.download());
}

void Archive::load(const SearchState& state) {
  set_holders(decode_holders(state, "archive.trees"));
  records_.upload(decode<double>(state, "archive.records", records_.size()));
}

void Archive::rescore() {
  std::vector<Pass> passes;
  for (const Member& member : holders()) passes.push_back(member.tree.nodes.empty() ? Pass::kNone : Pass::kScore);
  passes_.upload(passes);
  const PopulationView view = holders_.view();
  Solver(device_).run(Pass::kScore,
                      {view.trees, {&data_, 1}, view.fits, view.scaling, {passes_.data(), holders_.count()}},
                      options_of(plan_, Pass::kScore));
  publish();
  device_.synchronize();
}

std::vector<Member> better_holders(std::vector<Member> first, std::vector<Member> second) {
  for (std::size_t niche = 0; niche < first.size(); ++niche) {
    if (second[niche].fit.loss < first[niche].fit.loss) first[niche] = std::move(second[niche]);
  }
  return first;
}

std::vector<Member> shortlist(std::vector<Member> holders) {
  std::vector<Member> kept;
  std::vector<double> least(kNichesOfComplexity, kInfinity);
  for (std::size_t niche = 0; niche < holders.size(); ++niche) {
    const double loss = holders[niche].fit.loss;
    // On noisy data a short tree that loses narrowly may be the law, and print shorter than the one that beats it.
    const double allowance = niche < kShortTrees * kNichesOfComplexity ? 1.1 : 1;
    if (!(loss < allowance * least[niche % kNichesOfComplexity])) continue;
    for (std::size_t i = niche % kNichesOfComplexity; i < least.size(); ++i) least[i] = std::min(least[i], loss);
    kept.push_back(std::move(holders[niche]));
  }
  return kept;
}

}  // namespace gpsr
