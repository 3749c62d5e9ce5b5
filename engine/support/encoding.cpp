#include "engine/support/encoding.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {

Decoder::Decoder(const std::string& encoding)
    : converter_(iconv_open("UTF-8", encoding.c_str())),
      unit_(fold(encoding).starts_with("utf-16")   ? 2
            : fold(encoding).starts_with("utf-32") ? 4
                                                   : 1) {
  if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
    throw InputError("data.encoding: this system cannot read " + quote(encoding) +
                     R"(. `iconv -l` lists the names that it knows, such as "utf-8" and "windows-1252".)");
  }
}

bool Decoder::decode(std::string_view bytes, std::string& text) {
  char* from = pending_.append(bytes).data();
  std::size_t left = pending_.size();
  std::size_t room = 4 * left + 4;  // No byte becomes more than four.
  text.resize(text.size() + room);
  char* to = text.data() + text.size() - room;
  bool is_sound = true;
  while (iconv(converter_, &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ && room > 3) {
    is_sound = false;
    to = std::copy_n("\uFFFD", 3, to);
    room -= 3;
    from += std::min(unit_, left);
    left -= std::min(unit_, left);
  }
  text.resize(text.size() - room);
  pending_.erase(0, pending_.size() - left);
  return is_sound;
}

const char* encoding_of(std::string_view bytes, const char* legacy) {
  for (const char* name : {"UTF-8", "UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE"}) {
    std::string text;
    const bool is_sound = Decoder(name).decode(bytes, text) && text.find('\0') == std::string::npos;
    // Nearly any bytes are sound as UTF-16, but only in the right byte order do they end a line or open JSON.
    const bool is_text = text.find_first_of("\n\r{") != std::string::npos || std::string_view(name) == "UTF-8";
    if (text.starts_with("\uFEFF") || (is_sound && is_text)) return name;
  }
  return legacy;
}

}  // namespace gpsr
