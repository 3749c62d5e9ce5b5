// Makes a few of each island's children by the regression mutation, which problem.hpp describes.
#pragma once

#include <span>

#include "engine/search/plan.hpp"
#include "engine/search/regression/layout.hpp"
#include "engine/search/statistics.hpp"

namespace gpsr::regression {

class Regressor {
 public:
  /// `datasets` are the islands'. They and `plan` must outlive it.
  Regressor(Device& device, const SearchPlan& plan, std::span<const Dataset> datasets);

  /// A template's tree is no formula, and a tree lacks its groups' constants.
  static bool is_used(const SearchPlan& plan);
  /// It loads the kernels.
  static Footprint footprint(const Device& device, const SearchPlan& plan);

  /// It queues three launches, and changes nothing that lasts. `parents` must be those that `breeder` last ranked.
  Allotted run(std::int64_t generation, Population& parents, const Breeder& breeder, GenerationStats* stats);

 private:
  Device& device_;
  const SearchPlan& plan_;
  Allotment allotment_;
  Task task_;
  Buffer<std::byte> scratch_;
  Buffer<Problem> problems_;
  Population library_;
  Population children_;
};

}  // namespace gpsr::regression
