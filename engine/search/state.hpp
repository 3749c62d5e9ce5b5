// What a search saves. Its trees are in the encoding of kernels/tree.hpp.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/support/sections.hpp"
#include "operators/breeder.hpp"
#include "operators/population.hpp"

namespace gpsr {

/// All that a search needs to go on. The bytes are the same on every back end.
using SearchState = Sections;

Section encode_members(std::span<const Member> members);

struct MemberLimits {
  int count;
  int size;
  int complexity;
  int variables;
  bool may_be_empty;
  bool has_plain_constants = true;
  PartSettings parts;
  OpSet defined;
};

/// Refuses whatever a kernel could not safely read.
std::vector<Member> decode_members(const SearchState& state, const std::string& name, const MemberLimits& limits);

}  // namespace gpsr
