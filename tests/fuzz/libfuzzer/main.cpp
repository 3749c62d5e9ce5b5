// libFuzzer's way into the target that the environment's GPSR_FUZZ names.
#include <cstdint>
#include <cstdlib>
#include <map>

#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpsr::fuzz;
  static const std::map<std::string_view, bool (*)(std::string_view)> targets{
      {"table", table},         {"new_rows", new_rows}, {"formula", formula}, {"definitions", definitions},
      {"template", outer_form}, {"unit", unit},         {"config", config},   {"checkpoint", checkpoint}};
  static const char* const name = std::getenv("GPSR_FUZZ");
  targets.at(name != nullptr ? name : "table")({reinterpret_cast<const char*>(data), size});
  return 0;
}
