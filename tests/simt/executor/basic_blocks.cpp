#include "tests/simt/executor/basic_blocks.hpp"

#include <link.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <regex>
#include <string>

#include "tests/simt/hooks.hpp"

namespace simt {
namespace {

constexpr std::uint32_t kMathCallInstructions = 20;

/// `text` is one instruction in AT&T syntax.
std::uint32_t weight_of(const std::string& text) {
  static const std::string kCheap = R"((%\w+|\$\w+|-?\w*\(%r[si]p\)))";
  static const std::regex kFree("(push|pop|nop|cs nop|data16|xchg +%ax|endbr|clt).*|(mov|lea)\\w* +" + kCheap + "," +
                                kCheap + "( +#.*)?");
  if (text.starts_with("call") && text.find("@GLIBC") != std::string::npos) return kMathCallInstructions;
  return std::regex_match(text, kFree) ? 0 : 1;
}

}  // namespace

BasicBlocks read_basic_blocks(const void* address) {
  Dl_info symbol{};
  link_map* file = nullptr;
  if (dladdr1(address, &symbol, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) == 0) fail("no file holds that code");
  const std::string path = std::filesystem::canonical(*file->l_name == '\0' ? "/proc/self/exe" : file->l_name);
  const std::string command = "objdump --disassemble --no-show-raw-insn --section=.text '" + path + "'";
  // NOLINTNEXTLINE(bugprone-command-processor): the path is that of this program's own code.
  const std::unique_ptr<FILE, int (*)(FILE*)> listing(popen(command.c_str(), "r"), pclose);

  BasicBlocks blocks{.first_address = file->l_addr, .instructions = {0}};
  bool is_in_block = false;
  bool follows_hook = false;
  std::array<char, 8192> line{};
  while (listing && std::fgets(line.data(), line.size(), listing.get()) != nullptr) {
    char* end = nullptr;
    const std::uintptr_t offset = std::strtoul(line.data(), &end, 16);
    if (end[0] != ':' || end[1] != '\t') {  // The heading of a function.
      is_in_block = follows_hook = false;
      continue;
    }
    if (follows_hook) {
      blocks.block_at.resize(offset + 1);
      blocks.block_at[offset] = blocks.instructions.size();
      blocks.instructions.push_back(0);
      is_in_block = true;
    }
    std::string text = end + 2;
    text.pop_back();
    follows_hook = text.find("<__sanitizer_cov_trace_pc") != std::string::npos;
    if (is_in_block && !follows_hook) blocks.instructions.back() += weight_of(text);
  }
  if (blocks.block_at.empty()) fail("objdump shows no traced code in %s", path.c_str());
  return blocks;
}

}  // namespace simt
