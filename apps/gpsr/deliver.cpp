#include "apps/gpsr/deliver.hpp"

#include <exception>

#include "engine/report/report.hpp"

namespace gpsr::app {

void deliver(Results& results, RunFiles* files, const std::function<std::string(const Screen&)>& table,
             Console& console) {
  std::exception_ptr failure;
  try {
    if (files != nullptr) save_with_report(results, *files);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  std::vector<std::string> later = results.review.warnings;
  if (files != nullptr) later.push_back("Results are in " + files->folder().string());
  try {
    console.print(table(Console::screen(later)));
  } catch (const std::exception& error) {
    if (files == nullptr) throw;
    console.warn(std::string("the results were not printed: ") + error.what() + ".");
  }
  for (const std::string& warning : results.review.warnings) console.warn(warning);
  if (failure) std::rethrow_exception(failure);
  if (files != nullptr) console.info(later.back());
}

}  // namespace gpsr::app
