// What the solver should answer, worked out a row at a time in float64 with none of its code.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "kernels/dataset.hpp"
#include "kernels/tree.hpp"
#include "solver/options.hpp"

namespace gpsr::test {

using Column = std::vector<double>;

struct Rows {
  std::vector<Column> inputs;
  std::vector<Column> targets;
  Column weights;

  [[nodiscard]] Dataset on(Device& device) const;
};

/// From tokens such as "c0 x1 * sin l1 +": x is an input, c a constant and l a literal.
Tree postfix(const std::string& tokens, std::vector<double> numbers = {});
std::string describe(const Tree& tree);

/// Uniform, the same with every standard library, and exact in float32.
double uniform(std::mt19937& random, double low, double high);

/// Seeded inputs from 0.5 to 2.5, and no target yet.
Rows random_rows(int rows, int inputs);

/// Of any functions, on the first three inputs. It is finite on `rows`, and float32 can follow it there.
Tree tame_tree(std::mt19937& random, int nodes, const Rows& rows);

/// NaN where any node is not finite.
Column reference_values(const Tree& tree, const Rows& rows);

/// The tree's values, with uniform noise of this amplitude.
Column noisy_values(const Tree& tree, const Rows& rows, double noise);

/// Random rows of three inputs, with the noisy values of `truth` for their target.
Rows rows_of(const Tree& truth, int count, double noise = 0);

double reference_rho(Loss loss, double residual);
/// Each of the table that is a function of the residual, with this threshold if it has one.
std::vector<Loss> all_losses(double threshold);
/// The weighted mean loss of `scale * tree + offset`, or infinity.
double reference_loss(const Tree& tree, const Rows& rows, int target = 0, double scale = 1, double offset = 0,
                      Loss loss = {});

/// The loss, scale and offset of the least-squares line.
Fit reference_fit(const Tree& tree, const Rows& rows, Scaling scaling, int target = 0);

/// The derivative of the tree's values by each constant, from central differences.
std::vector<Column> reference_jacobian(const Tree& tree, const Rows& rows);

/// One step of Levenberg-Marquardt with the diagonal times 1 + lambda.
std::vector<double> reference_step(const Tree& tree, const Rows& rows, int target, double lambda);

}  // namespace gpsr::test
