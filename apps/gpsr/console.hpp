#pragma once

#include <spdlog/fwd.h>

#include <memory>
#include <string_view>

#include "engine/results/tables.hpp"

namespace gpsr::app {

/// Call it before any file is opened, which would otherwise take the descriptor of a closed standard stream and receive
/// what is meant for that. Reading or writing such a stream still fails.
void occupy_closed_streams();

/// Results go to standard output, and logs and progress to standard error. One thread uses it at a time.
class Console {
 public:
  Console();

  /// Throws std::system_error if the text is lost, unless that is because its reader has left.
  void print(std::string_view text);

  /// The terminal's size, less room for so many lines, if standard output goes to one.
  [[nodiscard]] static Screen screen(std::span<const std::string> later_lines);

  void info(std::string_view message);
  void warn(std::string_view message);
  void error(std::string_view message);

  /// Whether enough time has passed to show progress again, `seconds` into the work. A terminal is due ten times a
  /// second; a log ever more rarely, down to once a minute.
  [[nodiscard]] bool is_progress_due(double seconds) const { return seconds >= next_progress_; }

  /// On a terminal it replaces the last such line, and any other output erases it. Elsewhere it is a line of the log.
  void progress(double seconds, std::string_view line);

  /// For new work, whose seconds count from zero again.
  void restart_progress() { next_progress_ = 0; }

 private:
  void erase_progress();

  std::shared_ptr<spdlog::logger> log_;
  bool is_terminal_;
  bool shows_progress_ = false;
  double next_progress_ = 0;
};

}  // namespace gpsr::app
