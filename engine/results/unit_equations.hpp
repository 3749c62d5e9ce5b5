// Equations between products of units. In the exponents they are linear, and are solved by Gaussian elimination.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/data/units/unit.hpp"

namespace gpsr {

/// The exponent of each unit in a product, by its key. None is zero. Keys below `kFirstKnownUnit` are unknowns.
using UnitProduct = std::map<int, double>;

inline constexpr int kFirstKnownUnit = 1 << 30;

/// a * b^exponent.
UnitProduct times_power(UnitProduct a, const UnitProduct& b, double exponent);

/// The words that the columns' units are made of, so that an answer can be written in them.
class UnitVocabulary {
 public:
  explicit UnitVocabulary(std::span<const Unit> columns);

  [[nodiscard]] const UnitProduct& of_column(std::size_t column) const { return products_[column]; }

  // These take a product without unknowns.
  /// Whether it has neither a dimension nor a scale, like N s^2 kg^-1 m^-1 and unlike m/km.
  [[nodiscard]] bool is_one(const UnitProduct& product) const;
  [[nodiscard]] std::string text_of(const UnitProduct& product) const;

 private:
  int key_of(const Unit& word);
  [[nodiscard]] Unit unit_of(const UnitProduct& product) const;

  std::span<const Unit> columns_;
  std::vector<UnitProduct> products_;  ///< Of each column.
  std::vector<Unit> words_;            ///< By key, from `kFirstKnownUnit`.
};

class UnitEquations {
 public:
  explicit UnitEquations(const UnitVocabulary& vocabulary) : vocabulary_(&vocabulary) {}

  /// Adds a = b, and solves it for its unknown of the lowest key. If it contradicts the others, it is left out and the
  /// result is false.
  bool add(const UnitProduct& a, const UnitProduct& b = {});

  /// In terms of known units and of the unknowns that are still free.
  [[nodiscard]] UnitProduct reduced(const UnitProduct& product) const;

 private:
  const UnitVocabulary* vocabulary_;
  std::map<int, UnitProduct> solved_;  ///< Each is reduced.
};

inline bool has_unknowns(const UnitProduct& product) {
  return !product.empty() && product.begin()->first < kFirstKnownUnit;
}

}  // namespace gpsr
