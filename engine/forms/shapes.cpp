#include "engine/forms/shapes.hpp"

#include <cmath>

#include "engine/formula/parse.hpp"

namespace gpsr::forms {
namespace {

// Three tiers of cost, each shape of one about three times as likely as each of the next.
constexpr double kCommon = 2.3;
constexpr double kUsual = 3.4;
constexpr double kRare = 4.5;

struct ShapeText {
  const char* formula;
  double cost;
};

/// The letters are: p and h exponents, k a rate, a a rate in 1/u, s a scale of u, m and c places among its values, v
/// and w widths, f a frequency and g a phase.
constexpr ShapeText kShapeTexts[] = {
    // Powers, and their limit.
    {"u", kCommon},
    {"u**p", kCommon},
    {"u**2", kCommon},
    {"1/u", kCommon},
    {"sqrt(u)", kUsual},
    {"1/u**2", kUsual},
    {"log(u)", kCommon},
    // Growth, decay, and an approach to a limit.
    {"exp(k*(u - m))", kCommon},
    {"1 - exp(-u/s)", kUsual},
    {"exp(a/u)", kUsual},
    // Saturations.
    {"u/(u + s)", kUsual},
    {"1/(u + s)", kUsual},
    {"tanh(u/s)", kRare},
    // Sigmoids: in u, in its logarithm, and a skewed one.
    {"1/(1 + exp((u - c)/v))", kUsual},
    {"1/(1 + (u/s)**h)", kUsual},
    {"exp(-exp((u - c)/v))", kRare},
    // Peaks.
    {"exp(-((u - c)/w)**2)", kUsual},
    {"1/((u - c)**2 + w**2)", kUsual},
    {"(u - c)**2", kUsual},
    // A wave.
    {"sin(f*u + g)", kUsual},
};

Shape shape_of(const ShapeText& text) {
  const ParametricFormula formula = parse_with_parameters(text.formula, std::vector<Variable>{{"u", "u"}});
  Shape shape{formula.expression, "", text.cost};
  for (const std::string& name : formula.parameters) shape.letters += name;
  constexpr double kAnyValue = 0.7;  // No whole or half exponent.
  shape.form = {{1, {bracket_of(shape.expression.with_constants(std::vector(shape.letters.size(), kAnyValue)))}}};
  normalize(shape.form, std::vector<InputAxis>{{.range = {1, 2}}});
  shape.key = key_of(shape.form.front().factors, true);
  return shape;
}

std::vector<double> values_of(char letter, std::span<const double> u) {
  const double width = u.back() - u.front();
  const auto at = [&](double share) { return u[std::lround(share * static_cast<double>(u.size() - 1))]; };
  const auto times = [](double factor, std::vector<double> values) {
    for (double& value : values) value *= factor;
    return values;
  };
  switch (letter) {
    case 'p':
      return {-2.6, -1.4, -0.7, -0.3, -0.1, -0.02, 0.02, 0.1, 0.3, 0.7, 1.4, 2.6, 4.2};
    case 'h':
      return {-3.7, -1.4, 1.4, 3.7};
    case 'k':
      return times(1 / width, {-60, -20, -7, -2.5, -0.8, -0.2, 0.2, 0.8, 2.5, 7, 20});
    case 'm':
      return {at(0.5)};
    case 'a':
      return times(1 / (1 / at(0.1) - 1 / u.back()), {-15, -6, -2.5, -0.8, 0.8, 2.5, 6});
    case 's':
      return {at(0.05), at(0.2), at(0.4), at(0.65), at(0.9), 3 * u.back()};
    case 'v':
      return times(width, {-0.2, -0.05, 0.05, 0.2});
    case 'w':
      return times(width, {0.04, 0.12, 0.4});
    default: {
      constexpr int kPlaces = 12;
      std::vector<double> places;
      for (int i = 0; i <= kPlaces; ++i) places.push_back(at(static_cast<double>(i) / kPlaces));
      return places;
    }
  }
}

}  // namespace

std::span<const Shape> general_shapes() {
  static const std::vector<Shape> kShapes = [] {
    std::vector<Shape> shapes;
    for (const ShapeText& text : kShapeTexts) shapes.push_back(shape_of(text));
    return shapes;
  }();
  return kShapes;
}

std::vector<std::vector<double>> starts_of(const Shape& shape, std::span<const double> sorted_u) {
  std::vector<std::vector<double>> starts{{}};
  for (const char letter : shape.letters) {
    std::vector<std::vector<double>> longer;
    for (const double value : values_of(letter, sorted_u)) {
      for (const std::vector<double>& start : starts) longer.emplace_back(start).push_back(value);
    }
    starts = std::move(longer);
  }
  return starts;
}

}  // namespace gpsr::forms
