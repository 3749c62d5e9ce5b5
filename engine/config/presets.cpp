// The default functions, and the `paper` preset.
#include <limits>

#include "engine/config/config.hpp"

namespace gpsr {

void apply_paper_preset(Config& config) {
  config.functions = {};
  const auto weigh = [&](Op op, double weight) { config.functions[static_cast<int>(op)] = weight; };
  for (const Op op : {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv}) weigh(op, 1);
  for (const Op op : {Op::kSin, Op::kCos}) weigh(op, 0.5);
  for (const Op op : {Op::kExp, Op::kLog, Op::kSqrt}) weigh(op, 0.3);
  weigh(Op::kTanh, 0.2);

  config.data.search_rows = std::numeric_limits<int>::max();
  config.limits = {.size = 64, .depth = kMaxNodes};
  config.auto_limits = {.size = false, .depth = false};
  config.population = {.size = 600, .islands = 1};
  config.migration = {.every = 0, .trees = 0};
  config.initialization = {.method = Initialization::kGrow,
                           .depth = 6,
                           .leaf_probability = 0.3,
                           .constant_probability = 0.5,
                           .constant_range = 5};
  config.selection = {
      .method = Selection::kTournament, .tournament_size = 20, .truncation = 0.5, .parents = 0.5, .elites = 0.1};
  config.crossover = {.method = Crossover::kSubtree, .rate = 1, .leaf_probability = 0.1};
  config.mutation = {.rate = 0.1, .depth = 4, .weights = {}};
  config.mutation.weights[static_cast<int>(Mutation::kSubtree)] = 1;
  config.loss = LossKind::kSquared;
  config.pick = Pick::kAccuracy;
  config.linear_scaling = false;
  config.constants = {.schedule = {.every = 1, .first = 0, .trees = FitTrees::kBest, .best = 16, .share = 0.25},
                      .method = Method::kLevenbergMarquardt,
                      .jacobian = Jacobian::kReverse,
                      .damping = Damping::kPaper,
                      .iterations = 50,
                      .learning_rate = 0.01,
                      .are_dimensionless = config.constants.are_dimensionless};
  config.stop = {.generations = 60, .r2 = 0.9999, .exact = false};
  config.precision = Precision::kFloat32;
}

FunctionWeights default_functions() {
  FunctionWeights weights{};
  const auto set = [&](Op op, double weight) { weights[static_cast<int>(op)] = weight; };
  for (const Op op : {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv}) set(op, 1);
  for (const Op op : {Op::kSquare, Op::kSqrt, Op::kExp, Op::kSin, Op::kCos}) set(op, 0.3);
  for (const Op op : {Op::kLog, Op::kPow}) set(op, 0.15);
  set(Op::kTanh, 0.1);
  set(Op::kAsin, 0.05);
  return weights;
}

}  // namespace gpsr
