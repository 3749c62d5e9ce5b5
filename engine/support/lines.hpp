// A text file as lines of UTF-8, whatever its compression, encoding and line ends.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/support/encoding.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): the name is zlib's.

namespace gpsr {

inline constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;

/// Reads once from start to end, so a pipe will do, and holds little more than a line.
/// Throws InputError on a file that cannot be read, is damaged, passes a limit or is not text.
class LineReader {
 public:
  /// With no `encoding`, the first line that is not ASCII settles it.
  explicit LineReader(const std::filesystem::path& path, const std::optional<std::string>& encoding = {});

  /// The next line without its end, valid until the next call.
  std::optional<std::string_view> next();

  /// Of the line last returned, from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] bool is_gzip() const;
  /// Whether all bytes so far were characters in the encoding.
  [[nodiscard]] bool is_sound() const { return is_sound_; }
  [[nodiscard]] const std::string& encoding() const { return encoding_; }

 private:
  /// Appends to `text_`. False at the end of the file.
  bool read_more();
  [[noreturn]] void fail(const std::string& cause, std::int64_t line = 0) const;

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::optional<Decoder> decoder_;
  std::string encoding_;
  std::string bytes_;
  std::string text_;  ///< What is before `start_` has been returned.
  std::size_t start_ = 0;
  std::uint64_t unpacked_ = 0;
  std::int64_t number_ = 0;
  bool is_sound_ = true;
};

}  // namespace gpsr
