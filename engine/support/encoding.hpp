// Bytes to UTF-8, by iconv.
#pragma once

#include <iconv.h>

#include <string>
#include <string_view>

namespace gpsr {

class Decoder {
 public:
  /// Throws InputError if the system does not know the encoding.
  explicit Decoder(const std::string& encoding);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(converter_); }

  /// Appends to `text`. Returns false if it had to write U+FFFD for what is no character. One that is cut off at the
  /// end waits for the next call.
  bool decode(std::string_view bytes, std::string& text);

 private:
  iconv_t converter_;
  std::string pending_;
  std::size_t unit_;  ///< How many bytes to step over at a fault.
};

/// The first Unicode encoding in which iconv reads these bytes as text, or else `legacy`.
const char* encoding_of(std::string_view bytes, const char* legacy);

}  // namespace gpsr
