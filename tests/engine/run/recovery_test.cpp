// Fails if the search comes to recover fewer laws for the same counted work.
#include <gmock/gmock.h>

#include "engine/run/run.hpp"
#include "tests/helpers/laws.hpp"

namespace gpsr::test {
namespace {

/// None is in a suite that the search was tuned on.
constexpr const char* kLaws[] = {
    "2.3*x0*exp(-0.9*x1)/(1 + x2)", "x0*sin(4.7*x1) + 0.6*x2",     "1.9/(1 + exp(4.2*(x0 - x1)))",
    "sqrt(x0**2 + 2.7*x1*x2)",      "3.1*x0**1.7/(0.8 + x0**1.7)", "x2*exp(-1.6*(x0 - x1)**2)",
    "log(1 + 2.2*x0/x1)*x2",        "0.7*x0**2.3*x1/sqrt(x2)",     "x0/x1 - 1.4*cos(3.3*x2)",
    "x0*(1 - exp(-1.8*x1/x2))",     "x1/((x0 - 1.4)**2 + 0.3)",    "sin(6.1*x0)*exp(-0.5*x0)/x1",
    "(x0 + x1)/(1 + 0.35*x0*x2)",   "x0*x1*tanh(0.8*x2/x1)",       "2.4*cos(2.9*x0*x1 + 0.7)",
    "x0**3/(exp(1.3*x0/x1) - 1)"};

// With AVX-512, 52 of the 64 runs succeed. Other instruction sets round differently, which acts as another seed, so the
// bound leaves a margin.
TEST(Recovery, HoldsForACountedBudget) {
  Config config = counted_config(1);
  config.stop = {.evaluations = 2e5};
  int recovered = 0;
  for (const char* law : kLaws) {
    for (int seed = 1; seed <= 4; ++seed) {
      config.seed = seed;
      const Front front = run_search(config, samples_of(law, 3, 128)).front;
      recovered += static_cast<int>(error_beyond_samples(front.rows[front.best], law, 3) < 1e-9);
    }
  }
  EXPECT_GE(recovered, 46);
}

}  // namespace
}  // namespace gpsr::test
