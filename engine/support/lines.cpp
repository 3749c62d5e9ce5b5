#include "engine/support/lines.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "kernels/error.hpp"

namespace gpsr {
namespace {

using namespace std::string_view_literals;

constexpr unsigned kChunkBytes = 128U << 10;
constexpr std::uint64_t kMaxUnpackedBytes = std::uint64_t{16} << 30;
/// Past its first bytes, a gzip file may unpack to at most this many times its size. Real tables reach about 20.
constexpr std::uint64_t kMaxCompression = 500;
constexpr std::uint64_t kFreelyUnpackedBytes = std::uint64_t{64} << 20;

/// By their first bytes.
constexpr std::pair<std::string_view, const char*> kOtherFormats[] = {
    {"PK\3\4", "an Excel workbook (.xlsx) or another zip archive. Save the sheet as CSV, or unpack it"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls). Save the sheet as CSV"},
    {"version https://git-lfs", "a Git LFS pointer, not the data. Fetch it with `git lfs pull`"},
    {"/annex/objects/", "a git-annex pointer, not the data. Fetch it with `git annex get`"},
    {"PAR1\x15", "a Parquet file. Export it as CSV"},
    {"\x89HDF", "an HDF5 file. Export the table as CSV"},
    {"\x93NUMPY", "a NumPy array. Write it with numpy.savetxt"},
    {"MATLAB 5.0 MAT", "a MATLAB file. Write the table with writematrix"},
    {"%PDF-", "a PDF document. Save the table as CSV"},
    {"{\\rtf", "a rich-text document. Save it as plain text"},
    {"<!DOCTYPE", "a web page. Download the raw file"},
    {"<!doctype", "a web page. Download the raw file"},
    {"<?xml", "an XML document. Save the table as CSV"},
    {"BZh91AY", "compressed with bzip2. Unpack it, or use gzip"},
    {"\3757zXZ\0"sv, "compressed with xz. Unpack it, or use gzip"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd. Unpack it, or use gzip"},
};

std::string describe_errno() { return std::generic_category().message(errno); }

}  // namespace

LineReader::LineReader(const std::filesystem::path& path, const std::optional<std::string>& encoding)
    : name_(path.string()),
      file_(gzopen(name_.c_str(), "rbe"), gzclose),
      encoding_(encoding.value_or("UTF-8")),
      bytes_(kChunkBytes, '\0') {
  if (!file_) fail("cannot open the file: " + describe_errno());
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) fail("this is a folder. Name a file in it");
  gzbuffer(file_.get(), kChunkBytes / 2);
  if (encoding) decoder_.emplace(*encoding);
}

bool LineReader::is_gzip() const { return gzdirect(file_.get()) == 0; }

void LineReader::fail(const std::string& cause, std::int64_t line) const {
  throw InputError(fmt::format("{}{}: {}.", name_, line > 0 ? fmt::format(":{}", line) : "", cause));
}

bool LineReader::read_more() {
  const int size = gzread(file_.get(), bytes_.data(), kChunkBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail("cannot read the file: " + describe_errno());
  if (status != Z_OK || size < 0) fail("the gzip data is cut short or damaged. Copy or compress the file again");
  const std::string_view bytes(bytes_.data(), size);
  for (const auto& [start, what] : kOtherFormats) {
    if (unpacked_ == 0 && bytes.starts_with(start)) fail(fmt::format("this is {}", what));
  }
  unpacked_ += size;
  if (unpacked_ > kFreelyUnpackedBytes && is_gzip()) {
    const auto packed = static_cast<std::uint64_t>(gzoffset(file_.get()));  // The largest value for a pipe.
    if (unpacked_ > kMaxUnpackedBytes || unpacked_ / kMaxCompression > packed) {
      fail(fmt::format("it unpacks to more than {} GiB or {} times its size, the limits. Unpack it first",
                       kMaxUnpackedBytes >> 30, kMaxCompression));
    }
  }
  const auto is_ascii = [](signed char c) { return c > 0; };
  signed char least = 1;  // This loop is vectorized, where a search would not be.
  for (const char c : bytes) least = std::min(least, static_cast<signed char>(c));
  if (!decoder_ && !is_ascii(least)) {
    const std::size_t end = bytes.find_first_of("\n\r", std::ranges::find_if_not(bytes, is_ascii) - bytes.begin());
    const bool is_old_mac = bytes.find('\n') == std::string_view::npos && end != std::string_view::npos;
    encoding_ = encoding_of(
        bytes.substr(0, bytes.find('\0') == std::string_view::npos ? std::min(end, bytes.size()) + 1 : bytes.size()),
        is_old_mac ? "Macintosh" : "Windows-1252");
    decoder_.emplace(encoding_);
  }
  if (decoder_) {
    is_sound_ = decoder_->decode(bytes, text_) && is_sound_;
  } else {
    text_.append(bytes);
  }
  return size > 0;
}

std::optional<std::string_view> LineReader::next() {
  std::size_t size = std::strcspn(&text_[start_], "\n\r");
  // The byte after the line's end must be there too, since an LF may follow a CR.
  while (start_ + size + 1 >= text_.size() && size <= kMaxLineBytes) {
    text_.erase(0, std::exchange(start_, 0));
    if (!read_more()) break;
    size += std::strcspn(&text_[size], "\n\r");
  }
  if (start_ == text_.size()) return std::nullopt;
  std::string_view line(&text_[start_], size);
  const std::string_view rest = std::string_view(text_).substr(start_ + size, 2);
  start_ += size + (rest == "\r\n" ? 2 : std::min<std::size_t>(rest.size(), 1));
  ++number_;
  if (rest.starts_with('\0')) fail("a zero byte, so this is not a text file. Save the table as CSV", number_);
  if (size > kMaxLineBytes) {
    fail(fmt::format("the line is longer than {} MiB, the limit. Write one row on each line", kMaxLineBytes >> 20),
         number_);
  }
  // Joined files have a byte-order mark at each joint, and DOS programs end theirs with Ctrl-Z.
  while (line.starts_with("\uFEFF")) line.remove_prefix(3);
  if (line.ends_with('\x1A')) line.remove_suffix(1);
  return line;
}

}  // namespace gpsr
