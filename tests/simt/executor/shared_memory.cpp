// Finds the __shared__ variables by their symbols. A section of their own would be simpler, but GCC before 14 ignores
// that attribute inside templates.
#include "tests/simt/executor/shared_memory.hpp"

#include <cstring>
#include <vector>

#include "tests/simt/executor/symbols.hpp"

namespace simt {

void poison_shared_memory() {
  static const std::vector<Symbol> variables = [] {
    std::vector<Symbol> found = find_symbols("B11simt_shared");
    // "_ZZ" starts the name of a function's static, and not those of the guards that sanitizers add to it.
    std::erase_if(found, [](const Symbol& symbol) { return !symbol.name.starts_with("_ZZ"); });
    return found;
  }();
  for (const Symbol& variable : variables) std::memset(variable.bytes.data(), 0xff, variable.bytes.size());
}

}  // namespace simt
