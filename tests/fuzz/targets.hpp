// What scripts/fuzz runs under libFuzzer. Each target gives a reader any bytes, and throws if what comes back breaks
// the reader's contract. It returns whether the bytes were accepted.
#pragma once

#include <string_view>

namespace gpsr::fuzz {

bool table(std::string_view bytes);
bool new_rows(std::string_view bytes);
bool formula(std::string_view bytes);
bool definitions(std::string_view bytes);  ///< On each line, HEAD=FORMULA.
bool outer_form(std::string_view bytes);   ///< A template.
bool unit(std::string_view bytes);
bool config(std::string_view bytes);
bool checkpoint(std::string_view bytes);

}  // namespace gpsr::fuzz
