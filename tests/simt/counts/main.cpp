// Usage: gpsr-counts PTXAS_REPORT...
// Counts what an H100 would feel of a search and of a fit, prints that as Markdown, and fails if a count is past its
// limit. docs/testing.md defines each count.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "bench/regimes.hpp"
#include "bench/searches.hpp"
#include "bench/timed_batch.hpp"
#include "engine/run/setup.hpp"
#include "engine/search/search.hpp"
#include "tests/simt/counts/h100.hpp"

namespace gpsr {
namespace {

using simt::Launch;
using Launches = std::vector<Launch>;

double total(const Launches& launches, const auto& count) {
  double sum = 0;
  for (const Launch& launch : launches) sum += static_cast<double>(std::invoke(count, launch));
  return sum;
}

double lanes_in_use(const Launches& launches) {
  return total(launches, &Launch::thread_instructions) / (32 * total(launches, &Launch::issued));
}

double leaders_share(const Launches& launches) {
  return total(launches, &Launch::issued_for_one_lane) / total(launches, &Launch::issued);
}

Launches only(Launches launches, std::initializer_list<const char*> names) {
  std::erase_if(launches, [&](const Launch& launch) {
    return std::ranges::none_of(names, [&](const char* name) { return launch.kernel.find(name) != std::string::npos; });
  });
  return launches;
}

Config gpu_config(PopulationConfig population = {}) {
  Config config;
  config.seed = 1;
  config.device.kind = DeviceChoice::Kind::kCuda;
  config.population = population;
  return config;
}

struct Generation {
  Launches launches;
  simt::Counters calls;
  std::size_t bytes;  ///< Taken or asked for.
};

class Counts {
 public:
  explicit Counts(const simt::H100& h100) : h100_(h100) {}

  bool report() {
    const Generation usual = generation_of(gpu_config(), 65536);
    print_launches("A default generation on 65,536 rows", usual.launches);
    const Launches fit = fit_of(16000, 1000);
    print_launches("A fit of 16,000 `early` trees on 1,000 rows", fit);
    const Launches short_fit = fit_of(4000, 128);
    print_launches("A fit of 4,000 `early` trees on 128 rows", short_fit);
    const simt::Counters near_exact = calls_near_an_exact_fit();
    const std::size_t walks = count_walks();

    fmt::print("| Count | Found | Limit |\n| --- | --- | --- |\n");
    at_most("Stream operations in a fitting generation", std::max(usual.calls.operations(), near_exact.operations()),
            50);
    at_most("Host waits in a generation", std::max(usual.calls.waits, near_exact.waits), 1);
    at_most("Critical path of a fit, over its work spread evenly", critical_path(fit) / even_path(fit), 2);
    const double regressions = critical_path(only(usual.launches, {"regression::"}));
    at_most("Critical path of the regressions, over that of the rest of a generation",
            regressions / (critical_path(usual.launches) - regressions), 1);
    at_most("The leader's share of a fit's instructions on 128 rows, in %",
            100 * std::max(leaders_share(short_fit), leaders_share(exploring_fits())), 20);
    at_least("Lanes in use during breeding, in %", 100 * lanes_in_use(only(usual.launches, {"Child"})), 45);
    at_most("Steps in which one thread walks an island or the rows", walks, 0);
    at_most("Device memory of a default run, in MB", static_cast<double>(usual.bytes) / 1e6, 1000);
    return holds_;
  }

 private:
  /// A fitting generation of a search in its stride. The CPU, which is far quicker, runs those before it.
  [[nodiscard]] Generation generation_of(const Config& config, int rows, int earlier_generations = 30) const {
    simt::reset();
    simt::set_model(h100_.model());
    const SearchPlan plan = make_plan(config, bench::oscillation(rows), true);
    const std::unique_ptr<Device> cpu = open_cpu();
    Search earlier(*cpu, plan);
    for (int i = 0; i < earlier_generations; ++i) earlier.advance();

    const std::unique_ptr<Device> gpu = open_gpu();
    const Footprint footprint = footprint_of_run(*gpu, plan);
    const std::size_t asked = footprint.bytes + gpu->bytes_for_stacks(footprint.stack_bytes);
    Search search(*gpu, plan);
    search.load(earlier.save());
    const simt::Counters before = simt::counters();
    Launches launches = simt::trace_launches([&] { search.advance(); });
    if (!search.progress().fitted) throw std::runtime_error("the counted generation fitted no constants");
    return {std::move(launches), simt::counters() - before, std::max(asked, simt::peak_bytes())};
  }

  /// Those of a search that has only 128 rows. Unlike the benchmark's, they solve for a scale and an offset too.
  [[nodiscard]] Launches exploring_fits() const {
    return only(generation_of(gpu_config({2048, 8}), 128).launches, {"FitJob"});
  }

  /// With the guard.
  [[nodiscard]] Launches fit_of(int trees, int rows) const {
    simt::reset();
    simt::set_model(h100_.model());
    const std::unique_ptr<Device> gpu = open_gpu();
    bench::TimedBatch trial(*gpu, bench::make_workload("early", trees, rows), trees);
    return simt::trace_launches([&] { trial.seconds(Action::kFit, {}, 1e-9); });
  }

  /// All between the ends of two generations of a whole run, whose archive holds a tree that is nearly exact.
  [[nodiscard]] simt::Counters calls_near_an_exact_fit() const {
    simt::reset();
    simt::set_model(h100_.model());
    Samples samples = bench::oscillation(32768);
    for (std::size_t row = 0; row < samples.rows(); ++row) {
      samples.target[row] = samples.inputs[0][row] * samples.inputs[1][row] + (row % 2 == 0 ? 1e-5 : -1e-5);
    }
    Config config = gpu_config({512, 2});
    config.starting_formulas = {{"x0*x1"}};
    config.stop.generations = 3;
    std::vector<simt::Counters> calls;
    const auto note = [&](const Progress& progress) {
      if (progress.best_mse < 1e-9 && progress.fitted) calls.push_back(simt::counters());
    };
    run_search(config, samples, {.on_generation = note});
    return calls.at(2) - calls.at(1);
  }

  /// A step walks if its longest thread has three times the instructions on islands four times as large. Those of the
  /// solver and the regressions grow with the rows as well, but there a thread walks only its share, with most lanes
  /// beside it.
  [[nodiscard]] std::size_t count_walks() const {
    const auto longest_threads = [](const Launches& launches) {
      std::map<std::string, std::int64_t> longest;
      for (const Launch& launch : launches) {
        longest[launch.kernel] = std::max(longest[launch.kernel], launch.longest_thread);
      }
      return longest;
    };
    // A late generation may have nothing for the archive, whose steps then return at once.
    const auto early_and_late = [&](int islands, int rows) {
      Launches launches = generation_of(gpu_config({2048, islands}), rows, 2).launches;
      const Launches late = generation_of(gpu_config({2048, islands}), rows).launches;
      launches.insert(launches.end(), late.begin(), late.end());
      return launches;
    };
    const Launches large = early_and_late(8, 2048);
    const auto on_small = longest_threads(early_and_late(32, 256));
    std::size_t walks = 0;
    for (const auto& [kernel, longest] : longest_threads(large)) {
      const bool shares_rows =
          (kernel.find("Job") != std::string::npos || kernel.find("stepwise") != std::string::npos) &&
          lanes_in_use(only(large, {kernel.c_str()})) > 0.5;
      if (shares_rows || longest < 3 * on_small.at(kernel)) continue;
      fmt::print("{} walks: its longest thread has {} instructions, against {}.\n\n", kernel, longest,
                 on_small.at(kernel));
      ++walks;
    }
    return walks;
  }

  [[nodiscard]] double critical_path(const Launches& launches) const {
    return total(launches, [&](const Launch& launch) { return h100_.critical_path(launch); });
  }
  [[nodiscard]] double even_path(const Launches& launches) const {
    return total(launches, [&](const Launch& launch) { return h100_.even_path(launch); });
  }

  void print_launches(const char* title, const Launches& launches) const {
    fmt::print("{}, in thousands of instructions:\n\n", title);
    fmt::print("| Issued | Critical path | Spread evenly | Lanes in use | Leader's share | Kernel |\n");
    fmt::print("| --- | --- | --- | --- | --- | --- |\n");
    const auto print = [&](const Launches& some, const std::string& name) {
      fmt::print("| {:.0f} | {:.1f} | {:.1f} | {:.0f}% | {:.0f}% | {} |\n", total(some, &Launch::issued) / 1e3,
                 critical_path(some) / 1e3, even_path(some) / 1e3, 100 * lanes_in_use(some), 100 * leaders_share(some),
                 name);
    };
    for (const Launch& launch : launches)
      print({launch}, fmt::format("`{}`, blocks of {}", launch.kernel, launch.threads));
    print(launches, "All");
    fmt::print("\n");
  }

  void add_row(const char* name, double found, const std::string& limit, bool holds) {
    fmt::print("| {} | {:.3g}{} | {} |\n", name, found, holds ? "" : ", PAST THE LIMIT", limit);
    holds_ = holds_ && holds;
  }
  void at_most(const char* name, double found, int limit) {
    add_row(name, found, fmt::format("{}", limit), found <= limit);
  }
  void at_least(const char* name, double found, int limit) {
    add_row(name, found, fmt::format("at least {}", limit), found >= limit);
  }

  const simt::H100& h100_;
  bool holds_ = true;
};

}  // namespace
}  // namespace gpsr

int main(int argc, char** argv) {
  try {
    const simt::H100 h100({argv + 1, argv + argc});
    return gpsr::Counts(h100).report() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpsr-counts: %s\n", error.what());
    return 2;
  }
}
