#pragma once

#include <span>
#include <string>

#include "engine/report/html.hpp"
#include "engine/results/review.hpp"
#include "engine/results/run_files.hpp"

namespace gpsr {

/// A run's report.html. Its size does not grow with the rows. `history` is a History's outline.
std::string report_html(const Results& results, std::span<const Progress> history);

/// Saves a run's files. If the report cannot be made or written, the others are saved without it, and `results` gains a
/// warning.
void save_with_report(Results& results, RunFiles& files);

/// The colours that the plots share.
enum Colour : std::uint8_t { kTraining, kPick, kValidation, kGiven, kBadReading };

/// The pick with its interval and its rivals against the data, and its residuals against each input.
Html fit_plots(const Results& results);

/// The pick's constants with their errors and units, and each group's own.
Html constants_section(const Results& results);

/// What the pick's formula does not show: its class, its unit, its groups and its template's parts.
Html knowledge_of_pick(const Results& results);

/// The constraints that the front was proven to keep, and where. Empty if there are none.
Html constraints_section(const Results& results);

/// The front, and the search's convergence.
Html search_plots(const Results& results, std::span<const Progress> history);

}  // namespace gpsr
