// Everything that a run's config can say, with its defaults. docs/config.md describes each key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/data/options.hpp"
#include "engine/formula/definitions.hpp"
#include "operators/settings.hpp"
#include "solver/options.hpp"

namespace gpsr {

struct PopulationConfig {
  std::optional<int> size;  ///< All islands together. None is "auto": chosen by the kind of device.
  std::optional<int> islands;
};

enum class FitTrees : std::uint8_t { kAll, kBest, kRandom };

/// When constants are optimized, and for which trees.
struct ScheduleConfig {
  std::optional<int> every;  ///< Zero is never, and none is "auto".
  int first = 0;             ///< The first such generation; the initial population is generation 0.
  FitTrees trees = FitTrees::kAll;
  int best = 16;        ///< For kBest.
  double share = 0.25;  ///< For kRandom.
};

struct ConstantsConfig {
  ScheduleConfig schedule;
  Method method = Method::kLevenbergMarquardt;
  Jacobian jacobian = Jacobian::kReverse;
  Damping damping = Damping::kAdaptive;
  int iterations = 10;
  double learning_rate = 0.01;
  bool are_dimensionless = false;
};

struct StopConfig {
  std::optional<double> seconds;
  std::optional<std::int64_t> generations;
  /// One evaluation is one tree on every row. A pass with a Jacobian counts as two.
  std::optional<double> evaluations;
  std::optional<double> mse;
  std::optional<double> r2;
  bool exact = true;
};

/// The time limit of a run that names none of `seconds`, `generations` and `evaluations`.
inline constexpr double kDefaultSeconds = 30;

/// Inputs go by their columns' names.
struct ConstraintsConfig {
  std::vector<std::string> increasing;
  std::vector<std::string> decreasing;
  Interval range;
  std::vector<std::pair<std::string, Interval>> domain;  ///< An infinite end stands for that of the data.

  [[nodiscard]] bool is_set() const {
    return !increasing.empty() || !decreasing.empty() || range.low > -kInfinity || range.high < kInfinity ||
           !domain.empty();
  }
};

/// Which limits are "auto". Those stand at their least until a search's plan has seen the data.
struct AutoLimits {
  bool size = true;
  bool depth = true;
};

enum class Pick : std::uint8_t { kEvidence, kValidation, kAccuracy };

struct DeviceChoice {
  enum class Kind : std::uint8_t { kAuto, kCpu, kCuda };
  Kind kind = Kind::kAuto;
  int index = 0;
};

/// Switches for ablations. They promise nothing, and the `paper` preset turns every one off.
struct Experimental {
  bool niches = true;
  bool canonical_form = true;
  bool guided_mutations = true;
  bool exploring_islands = true;
  bool level_weights = true;
  bool domain_check = true;
  bool polish = true;
  bool shapes = true;
  bool reweigh = true;
  bool side_searches = true;
  bool regression = true;
  bool rare_rows = true;
};

/// Those of `+ - * / square sqrt exp log sin cos` and so on that a config with no `functions` gets.
FunctionWeights default_functions();

struct Config {
  DataConfig data;
  Definitions definitions;
  FunctionWeights functions = default_functions();
  std::optional<std::string> outer_form;  ///< The key `template`.
  ConstraintsConfig constraints;
  Limits limits;
  AutoLimits auto_limits;
  std::optional<LossKind> loss;          ///< None is "auto": squares, weighted to suit the noise that the data shows.
  std::optional<double> loss_threshold;  ///< Of a robust loss, in the target's units. None is "auto".
  Pick pick = Pick::kEvidence;
  std::optional<std::vector<std::string>> starting_formulas;
  PopulationConfig population;
  MigrationSettings migration;
  InitializationSettings initialization;
  SelectionSettings selection;
  CrossoverSettings crossover;
  MutationSettings mutation;
  bool linear_scaling = true;
  ConstantsConfig constants;
  StopConfig stop;
  double checkpoint_seconds = 60;  ///< Zero keeps only the checkpoint at the end.
  DeviceChoice device;
  Runner runner = Runner::kAuto;
  std::optional<int> threads;          ///< None is "auto".
  std::optional<Precision> precision;  ///< None is "auto".
  std::optional<std::uint64_t> seed;   ///< None draws one.
  std::optional<std::filesystem::path> output;
  std::optional<std::string> preset;
  Experimental experimental;

  /// The formulas that the user typed, whose inputs must not be screened out.
  [[nodiscard]] std::vector<std::string> typed_formulas() const;
  /// Those of the table that have a weight.
  [[nodiscard]] OpSet function_set() const;
  [[nodiscard]] LossKind loss_kind() const { return loss.value_or(LossKind::kSquared); }
};

/// Sets every parameter of the search to the recovery study of Mao et al. (arXiv:2609.03352), even those that the
/// study does not use, so that no change of a default reaches it. The loader turns the experimental switches off.
void apply_paper_preset(Config& config);

}  // namespace gpsr
