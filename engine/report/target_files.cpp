#include "engine/report/target_files.hpp"

#include <fmt/core.h>

#include <system_error>
#include <utility>

#include "engine/report/html.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

Html link_to_report(const TargetIndex& index, const Target& target) {
  if (std::error_code ignored; !exists(report_in(index.folder_of(target)), ignored)) return target.name;
  return Html::raw(fmt::format(R"(<a href="{}">)", report_in(target.folder).string())) + target.name +
         Html::raw("</a>");
}

Html pick_of_target(const TargetIndex& index, const Target& target) {
  try {
    return html::tag("code", load_target_model(index, target, std::nullopt).text);
  } catch (const InputError&) {
    return html::tag("span", "No results yet. Go on with --resume.", "note");
  }
}

std::string index_html(const TargetIndex& index) {
  std::vector<html::Row> rows;
  rows.reserve(index.targets.size());
  for (const Target& target : index.targets) {
    rows.push_back({link_to_report(index, target), html::tag("code", target.folder), pick_of_target(index, target)});
  }
  return html::page("Formulas for " + quote_all(target_names(index.targets), "and"),
                    html::table({"target", "folder", "pick"}, rows));
}

}  // namespace

TargetFiles::TargetFiles(Config whole, std::vector<Target> targets, Old old)
    : folder_(whole.output, folder_label(whole.data.path)),
      whole_(std::move(whole)),
      index_{.file = result_in(folder()), .targets = std::move(targets)},
      old_(old) {
  whole_.output = folder();
  check_replaceable(folder(), whole_.data.path, old != Old::kRefuse);
  // Opening a run's files checks its folder, and closing them unused leaves nothing behind.
  for (const Target& target : index_.targets) {
    const RunFiles trial(config_for_target(whole_, target), old != Old::kRefuse);
  }
}

void TargetFiles::follow(RunFiles& files) {
  files.before_publishing([this] { take_over(); });
}

void TargetFiles::take_over() {
  if (owns_folder_) return;
  AtomicFile index(index_.file);
  index.write(index_json(index_.targets, whole_));
  index.seal();
  const bool is_resumed = old_ == Old::kResume;
  // A resumed run's index stays until the new one replaces it in one step.
  if (!is_resumed || !read_target_index(folder())) remove_results(folder());
  for (const Target& target : index_.targets) {
    if (!is_resumed) remove_results(index_.folder_of(target));
  }
  index.publish();
  owns_folder_ = true;
}

void TargetFiles::save_page(const MessageHook& on_warning) const {
  try {
    write_whole(report_in(folder()), index_html(index_));
  } catch (const std::system_error& error) {
    on_warning(fmt::format("the page that links the targets' reports was not written: {}.", error.what()));
  }
}

}  // namespace gpsr
