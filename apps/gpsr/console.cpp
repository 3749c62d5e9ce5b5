#include "apps/gpsr/console.hpp"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

namespace gpsr::app {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void occupy_closed_streams() {
  // open takes the lowest free descriptor.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

Console::Console()
    : log_(std::make_shared<spdlog::logger>("gpsr", std::make_shared<spdlog::sinks::stderr_sink_st>())),
      is_terminal_(can_redraw()) {
  log_->set_pattern("%v");
}

void Console::print(std::string_view text) {
  erase_progress();
  const bool is_written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!is_written && errno != EPIPE) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

Screen Console::screen(std::span<const std::string> later_lines) {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {};
  constexpr std::size_t kLongestPrefix = 9;
  std::size_t taken = 1;  // By the prompt.
  for (const std::string& line : later_lines) taken += 1 + (line.size() + kLongestPrefix) / size.ws_col;
  return {size.ws_col, size.ws_row - std::min<std::size_t>(taken, size.ws_row)};
}

void Console::info(std::string_view message) {
  erase_progress();
  log_->log(spdlog::level::info, message);
}

void Console::warn(std::string_view message) {
  erase_progress();
  log_->log(spdlog::level::warn, std::string_view("warning: " + std::string(message)));
}

void Console::error(std::string_view message) {
  erase_progress();
  log_->log(spdlog::level::err, std::string_view("error: " + std::string(message)));
}

void Console::progress(double seconds, std::string_view line) {
  next_progress_ = seconds + (is_terminal_ ? 0.1 : std::clamp(seconds / 2, 1.0, 60.0));
  if (!is_terminal_) return info(line);
  // A line that wraps cannot be redrawn.
  std::fputs((kEraseLine + std::string(line.substr(0, terminal_columns() - 1))).c_str(), stderr);
  shows_progress_ = true;
}

void Console::erase_progress() {
  if (shows_progress_) std::fputs(kEraseLine, stderr);
  shows_progress_ = false;
}

}  // namespace gpsr::app
