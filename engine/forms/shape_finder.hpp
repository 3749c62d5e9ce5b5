// Finds where a general shape would improve a fitted form, and with which constants to start. It is matching pursuit
// (Mallat and Zhang 1993): each curve of each shape is tried on the form's linearization, which needs no fit.
#pragma once

#include <map>

#include "engine/data/samples.hpp"
#include "engine/forms/shapes.hpp"

namespace gpsr::forms {

class ShapeFinder {
 public:
  /// It keeps a sample of the rows. Shapes are applied to the first `inputs` of their columns.
  ShapeFinder(const Samples& rows, int inputs, OpSet functions);

  /// Forms with a shape as a new term, as a new factor of a term, or in place of a part. They are not yet normalized.
  std::vector<Sum> improvements_of(const Sum& form);

  /// So far, in the units of Comparison::explore.
  [[nodiscard]] double work() const { return work_; }

 private:
  struct Curve {
    const Shape* shape;
    std::vector<double> parameters;
    std::vector<double> values;
  };
  /// What a shape is applied to: an input, or a term's product of inputs.
  struct Subject {
    Expression expression;
    std::vector<double> values;
    std::vector<Curve> curves;  ///< Of all shapes but the wave.
    double highest_frequency = 0;
  };
  class Place;

  [[nodiscard]] Subject subject_of(Expression expression);
  const Subject& subject_of_input(int input);
  /// A wave is a cosine where there is no sine.
  [[nodiscard]] Expression in_functions(const Curve& curve) const;
  void add_laws_of_all_inputs(std::vector<Sum>& found) const;
  [[nodiscard]] std::vector<int> inputs_for(const Sum& form) const;

  Samples rows_;
  int inputs_;
  OpSet functions_;
  std::map<int, Subject> subjects_;
  double work_ = 0;
};

}  // namespace gpsr::forms
