// Finds the formula behind a table of numbers, as `gpsr run` does for a file.
//
// Bad input throws std::invalid_argument, and any other failure std::runtime_error or std::bad_alloc.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpsr::engine {

/// A table's columns have one length. A value that is not finite counts as missing. The column of `data.group`
/// has a number for each group, and a target of yes or no has 1 and 0.
struct Column {
  std::string name;
  std::span<const double> values;
};

struct Progress {
  std::int64_t generations;
  double seconds;
  double best_loss;  ///< Infinite while no tree is valid.
  int best_complexity;
};

/// The functions are called on the thread of the search.
struct Hooks {
  std::function<void(const Progress&)> on_generation = {};
  /// For what cannot wait for the result, such as a GPU that is passed over.
  std::function<void(const std::string&)> on_warning = {};
  /// Another thread or a signal handler sets it to end the search, which still returns its front.
  const std::atomic<bool>* stop = nullptr;
};

struct Formula {
  /// Valid in Python and SymPy. It names the constants that are each group's own, whose values are in `json`.
  std::string expression;
  int complexity;
  double mse;
};

struct Result {
  std::vector<Formula> front;  ///< By rising complexity. It is never empty.
  std::size_t best;            ///< The pick's place in it.
  std::string json;            ///< All that the command's result.json holds. Keep this to predict later.
};

/// `config` is the text of a run's config, with `table` in place of `data.path`. Files are written only if it names an
/// `output`. Several searches may run at once.
Result search(std::span<const Column> table, std::string_view config = "{}", const Hooks& hooks = {});

/// A result for each name, in order, where `data.target` is a list; `search` refuses more than one. Each search gets
/// the whole of the config's limits, and no target is an input. Once `stop` is set, those that are left end at once.
std::vector<Result> search_targets(std::span<const Column> table, std::string_view config, const Hooks& hooks = {});

/// The values of the pick, or of the front's formula of that complexity, on each row. `result_json` may also come
/// from the command. Inputs are found by name. A value is NaN where an input or the formula is not finite.
/// Where groups have constants of their own, `table` needs their column, and a group that the search did not see
/// throws.
std::vector<double> predict(std::string_view result_json, std::span<const Column> table,
                            std::optional<int> complexity = std::nullopt);

}  // namespace gpsr::engine
