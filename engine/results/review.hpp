// What is worked out about a front after the search, for the results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/data/load.hpp"
#include "engine/fit/prediction.hpp"
#include "engine/run/run.hpp"

namespace gpsr {

/// Of a chance, against a target of 0 or 1. Both are weighted means.
struct Classification {
  double accuracy;  ///< With the positive class wherever its chance is above a half.
  double log_loss;
};

/// Weighted, like a FrontRow's. Both are none for a formula that has no value on some row.
struct ValidationScore {
  std::optional<double> mse;
  std::optional<double> r2;
  std::optional<double> loss;  ///< Under a likelihood.
  std::optional<Classification> classification;
};

/// Its model has its errors. Under proportional noise, the deviation is a share of the value.
struct ReviewedRow : FrontRow {
  std::optional<ValidationScore> validation;  ///< If rows were held out.
  std::optional<double> chi2;                 ///< With error bars.
  std::optional<Classification> classification;
};

struct BadReading {
  std::int64_t line;  ///< In its file. A table that is no file counts its rows from 1.
  double value;
};

struct Review {
  std::vector<ReviewedRow> front;
  std::size_t best = 0;
  std::vector<ReviewedRow> alternatives;
  std::vector<ReviewedRow> given;
  Mixture mixture;                       ///< Of the pick, with its alternatives if it was picked among them.
  std::vector<BadReading> bad_readings;  ///< Fitted or held out, by their lines.
  Samples validation;                    ///< The rows held out, less those.
  std::optional<Samples> sample;         ///< The rows that the finish had, unless that was all.
  std::vector<std::string> warnings;     ///< About the pick.

  [[nodiscard]] const ReviewedRow& pick() const { return front.at(best); }
};

/// If working it out fails, it has a warning, and the formulas with no errors and no mixture.
Review review_front(const Outcome& outcome, const LoadedSamples& data);

/// All that a run's results are written from.
struct Results {
  const Outcome& outcome;
  const LoadedSamples& data;
  Review review = review_front(outcome, data);
};

}  // namespace gpsr
