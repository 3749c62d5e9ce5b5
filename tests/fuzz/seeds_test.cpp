// A seed that its reader refuses would leave the fuzzer at the door.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/fuzz/targets.hpp"

namespace gpsr::fuzz {
namespace {

template <class Files = std::filesystem::recursive_directory_iterator>
void expect_accepted(bool (*target)(std::string_view), const char* folder, const char* extension) {
  int seeds = 0;
  for (const auto& entry : Files(GPSR_SOURCE_DIR + std::string(folder))) {
    if (entry.path().extension() != extension) continue;
    std::ifstream file(entry.path(), std::ios::binary);
    EXPECT_TRUE(target(std::string(std::istreambuf_iterator<char>(file), {}))) << entry.path();
    ++seeds;
  }
  EXPECT_GT(seeds, 0) << folder;
}

TEST(FuzzSeeds, AreAcceptedByTheirReaders) {
  expect_accepted(table, "/tests/fuzz/seeds/table", ".txt");
  expect_accepted(new_rows, "/tests/fuzz/seeds/new_rows", ".txt");
  expect_accepted(formula, "/tests/fuzz/seeds/formula", ".txt");
  expect_accepted(definitions, "/tests/fuzz/seeds/definitions", ".txt");
  expect_accepted(outer_form, "/tests/fuzz/seeds/template", ".txt");
  expect_accepted(unit, "/tests/fuzz/seeds/unit", ".txt");
  expect_accepted<std::filesystem::directory_iterator>(config, "/configs", ".json");  // Its folders hold sweeps.
  expect_accepted(checkpoint, "/tests/fixtures", ".bin");
}

}  // namespace
}  // namespace gpsr::fuzz
