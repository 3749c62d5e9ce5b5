#include "engine/run/coordinator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/run/job.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// The most generations between meetings. It bounds how long a stop takes to reach every rank.
constexpr int kMeetingInterval = 20;

/// Where ranks stop for different reasons, the first of these is the search's.
constexpr std::array kReasons{StopReason::kExact,   StopReason::kLoss,        StopReason::kInterrupt,
                              StopReason::kSeconds, StopReason::kEvaluations, StopReason::kGenerations};

/// How far a rank has come.
struct RankProgress {
  std::int64_t generations;
  double evaluations;
  double best_mse;
  std::int64_t best_complexity;
};

RankProgress progress_in(const Message& report) { return decode<RankProgress>(report, "progress", 1)[0]; }

Message encode_decision(const Decision& decision) {
  Message message;
  if (decision.stop) message["stop"] = encode<StopReason>({&*decision.stop, 1});
  if (decision.checkpoint) message["checkpoint"] = {};
  if (decision.factors) message["factors"] = encode<double>(*decision.factors);
  if (decision.rare_rows) message["rare_rows"] = encode<std::size_t>(*decision.rare_rows);
  return message;
}

Decision decision_in(const Message& message) {
  Decision decision{.checkpoint = message.contains("checkpoint")};
  if (message.contains("stop")) decision.stop = decode<StopReason>(message, "stop", 1)[0];
  if (message.contains("factors")) decision.factors = decode<double>(message, "factors");
  if (message.contains("rare_rows")) decision.rare_rows = decode<std::size_t>(message, "rare_rows");
  return decision;
}

const Message* first_to_stop(const std::vector<Message>& reports, StopReason reason) {
  const auto found = std::ranges::find(reports, reason, [](const Message& report) { return decision_in(report).stop; });
  return found == reports.end() ? nullptr : &*found;
}

std::optional<StopReason> common_reason(const std::vector<Message>& reports) {
  for (const StopReason reason : kReasons) {
    if (first_to_stop(reports, reason) != nullptr) return reason;
  }
  return std::nullopt;
}

}  // namespace

Coordinator::Coordinator(Peers* peers, const SearchPlan& plan, Search& search)
    : peers_(peers), plan_(plan), search_(search) {}

std::int64_t Coordinator::await_all_ranks() {
  if (peers_ == nullptr) return search_.progress().generations;
  if (plan_.rank.index != 0) return progress_in(peers_->ask(report(std::nullopt))).generations;
  gather(report(std::nullopt));
  const Message furthest =
      std::ranges::max(reports_, {}, [](const Message& one) { return progress_in(one).generations; });
  for (int helper = 1; helper < plan_.rank.count; ++helper) peers_->answer(helper, furthest);
  return progress_in(furthest).generations;
}

bool Coordinator::is_migration_due() const {
  const MigrationSettings& migration = plan_.config.migration;
  return migration.every > 0 && migration.trees > 0 && search_.progress().generations % migration.every == 0;
}

bool Coordinator::is_meeting_due() const {
  const std::int64_t generation = search_.progress().generations;
  return peers_ == nullptr || (generation != met_at_ && (generation % kMeetingInterval == 0 || is_migration_due()));
}

Message Coordinator::report(std::optional<StopReason> stop) const {
  const Progress& own = search_.progress();
  const RankProgress progress{own.generations, own.evaluations, own.best_mse, own.best_complexity};
  Message message = encode_decision({stop});
  message["progress"] = encode<RankProgress>({&progress, 1});
  message["hall_of_fame"] = encode_members(search_.archive().hall_of_fame());
  return message;
}

void Coordinator::gather(Message own) {
  reports_ = {std::move(own)};
  for (int helper = 1; helper < plan_.rank.count; ++helper) reports_.push_back(hear_from(*peers_, helper));
}

Decision Coordinator::meet(Decision proposal) {
  if (peers_ == nullptr) return proposal;
  Message answer;
  if (plan_.rank.index != 0) {
    answer = peers_->ask(report(proposal.stop));
  } else {
    gather(report(proposal.stop));
    proposal.stop = common_reason(reports_);
    answer = encode_decision(proposal);
    for (int rank = 1; rank <= plan_.rank.count; ++rank) {
      if (!proposal.stop && is_migration_due()) answer["hall_of_fame"] = reports_[rank - 1].at("hall_of_fame");
      // The ring closes at rank 0, whose own answer is the one that is left.
      if (rank < plan_.rank.count) peers_->answer(rank, answer);
    }
  }
  if (answer.contains("hall_of_fame"))
    search_.merge_migrants(search_.archive().decode_hall_of_fame(answer, "hall_of_fame"));
  const Decision decision = decision_in(answer);
  if (!decision.stop) met_at_ = search_.progress().generations;
  return decision;
}

Progress Coordinator::progress() const {
  Progress total = search_.progress();
  for (std::size_t helper = 1; helper < reports_.size(); ++helper) {
    const RankProgress progress = progress_in(reports_[helper]);
    total.evaluations += progress.evaluations;
    if (progress.best_mse >= total.best_mse) continue;
    total.best_mse = progress.best_mse;
    total.best_complexity = static_cast<int>(progress.best_complexity);
  }
  return total;
}

std::vector<Member> Coordinator::finalists() const {
  const Archive& archive = search_.archive();
  std::vector<Member> hall_of_fame = archive.hall_of_fame();
  for (const Message& report : reports_) {
    hall_of_fame = better_of(std::move(hall_of_fame), archive.decode_hall_of_fame(report, "hall_of_fame"));
  }
  std::vector<Member> members = shortlist(std::move(hall_of_fame));
  // In float32, another rank's close approximation can displace the law itself.
  if (const Message* exact = first_to_stop(reports_, StopReason::kExact)) {
    for (Member& member : shortlist(archive.decode_hall_of_fame(*exact, "hall_of_fame"))) {
      if (std::ranges::count(members, member.tree, &Member::tree) == 0) members.push_back(std::move(member));
    }
  }
  return members;
}

SearchState Coordinator::save() {
  SearchState state = search_.save();
  if (peers_ == nullptr) return state;
  state["team"] = encode<std::int64_t>(std::array<std::int64_t, 2>{plan_.rank.count, met_at_});
  if (plan_.rank.index != 0) return peers_->ask(state);
  for (int helper = 1; helper < plan_.rank.count; ++helper) {
    for (auto& [name, section] : hear_from(*peers_, helper)) state[section_prefix(helper) + name] = std::move(section);
    peers_->answer(helper, {});
  }
  return state;
}

void Coordinator::load(const SearchState& state) {
  std::vector<std::int64_t> saved{1, 0};
  if (state.contains("team")) saved = decode<std::int64_t>(state, "team", 2);
  if (saved[0] != plan_.rank.count) {
    throw InputError(fmt::format(
        "the checkpoint is that of {}, and this run has {}. Resume it {}, or start afresh with --overwrite or another "
        "--output.",
        count_of(saved[0], "rank"), plan_.rank.count,
        saved[0] == 1 ? "without mpirun" : fmt::format("under mpirun -n {}", saved[0])));
  }
  met_at_ = saved[1];
  search_.load(state);
}

}  // namespace gpsr
