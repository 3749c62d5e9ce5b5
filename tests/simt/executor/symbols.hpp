// The symbol tables of the loaded files, which therefore must not be stripped.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace simt {

struct Symbol {
  std::string name;  ///< Mangled.
  std::span<std::byte> bytes;
};

/// The variables and functions whose mangled names contain `text`.
std::vector<Symbol> find_symbols(const char* text);

/// `short_name` of the function at `address`, which must have "kernel" in its name.
std::string kernel_name(const void* address);

}  // namespace simt
