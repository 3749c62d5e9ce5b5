#include "tests/simt/executor/symbols.hpp"

#include <cxxabi.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>

#include "tests/simt/control.hpp"

namespace simt {
namespace {

struct Search {
  const char* text;
  std::vector<Symbol> found;
};

template <class T>
std::vector<T> read_array(std::ifstream& file, std::size_t offset, std::size_t bytes) {
  std::vector<T> items(bytes / sizeof(T));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(T)));
  return items;
}

int search_file(dl_phdr_info* loaded, std::size_t /*size*/, void* context) {
  Search& search = *static_cast<Search*>(context);
  std::ifstream file(*loaded->dlpi_name == '\0' ? "/proc/self/exe" : loaded->dlpi_name, std::ios::binary);
  if (!file) return 0;
  const Elf64_Ehdr header = read_array<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr)).front();
  const auto sections = read_array<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB) continue;
    const auto names = read_array<char>(file, sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
    for (const Elf64_Sym& symbol : read_array<Elf64_Sym>(file, table.sh_offset, table.sh_size)) {
      const char* const name = &names[symbol.st_name];
      if (symbol.st_size == 0 || std::strstr(name, search.text) == nullptr) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      auto* const start = reinterpret_cast<std::byte*>(loaded->dlpi_addr + symbol.st_value);
      search.found.push_back({name, {start, symbol.st_size}});
    }
  }
  return 0;
}

}  // namespace

std::vector<Symbol> find_symbols(const char* text) {
  Search search{text, {}};
  dl_iterate_phdr(search_file, &search);
  return search.found;
}

std::string short_name(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> full(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  std::string name = full ? full.get() : symbol;
  for (const std::string noise : {"(anonymous namespace)::", "gpsr::", "baseline::", "void "}) {
    for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise))
      name.erase(at, noise.size());
  }
  return name.substr(0, name.find('('));
}

std::string kernel_name(const void* address) {
  static const std::vector<Symbol> kernels = find_symbols("kernel");
  const auto found =
      std::ranges::find_if(kernels, [&](const Symbol& symbol) { return symbol.bytes.data() == address; });
  return found == kernels.end() ? "" : short_name(found->name);
}

}  // namespace simt
