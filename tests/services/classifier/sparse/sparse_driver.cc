// Runs the sparse solvers on one thread, for the comparisons in Python.
//
//   sparse_driver lr1|lrg|lrg1|softmax FOLDER [TOLERANCE]
//
// FOLDER holds raw arrays: features.f32, truth.i8, folds.i32, group_starts.i32 and, for use with a
// TOLERANCE, lambdas.f32. Without one, lambdas are chosen by cross-validation. The results go there
// too: weights.f32, bias.f32, and chosen.f32 and out_of_fold.f32. It prints the CPU seconds taken.
#include <algorithm>
#include <ctime>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "common/files.h"
#include "services/classifier/solvers/sparse/solver.h"
#include "services/classifier/solvers/sparse/sparse_fit.h"

namespace tagbank {
namespace {

template <typename T>
std::vector<T> Read(const fs::path& path) {
  const auto file = MappedFile::Open(path);
  CHECK_OK(file);
  std::vector<T> values((*file)->bytes().size() / sizeof(T));
  (*file)->bytes().copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

template <typename Array>
void Write(const fs::path& path, const Array& values) {
  CHECK_OK(WriteFile(
      path, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}, false));
}

LinearFit FitAt(Sparsity sparsity, const LinearProblem& problem, const std::vector<float>& lambdas,
                float tolerance) {
  const sparse::Design design(problem.features, problem.group_starts, sparsity);
  std::vector<sparse::Solver> solvers;
  std::vector<sparse::Solver*> list;
  solvers.reserve(lambdas.size());
  for (int label = 0; label < std::ssize(lambdas); ++label) {
    const auto column = problem.truth.col(label);
    list.push_back(
        &solvers.emplace_back(design, sparse::LogLoss({column.begin(), column.end()}, 1)));
    list.back()->set_lambda(lambdas[label]);
  }
  sparse::Solver::Solve(list, tolerance, problem.pool);
  LinearFit fit;
  fit.weights.resize(std::ssize(lambdas), problem.features.cols());
  fit.bias.resize(std::ssize(lambdas));
  for (int label = 0; label < std::ssize(lambdas); ++label) {
    fit.weights.row(label) = solvers[label].weights().transpose();
    fit.bias[label] = solvers[label].bias()[0];
  }
  return fit;
}

void Run(const std::vector<std::string>& args) {
  const std::map<std::string, Sparsity> kinds = {{"lr1", Sparsity::kValues},
                                                 {"lrg", Sparsity::kGroups},
                                                 {"lrg1", Sparsity::kBoth},
                                                 {"softmax", Sparsity::kGroups}};
  CHECK(args.size() >= 2 && kinds.contains(args[0])) << "see the top of sparse_driver.cc";
  const bool softmax = args[0] == "softmax";
  const bool fixed = args.size() > 2;
  CHECK(!(softmax && fixed)) << "softmax takes no tolerance";
  const fs::path folder = args[1];
  const auto folds = Read<int>(folder / "folds.i32");
  const auto starts = Read<int>(folder / "group_starts.i32");
  const auto marks = Read<int8_t>(folder / "truth.i8");
  const auto lambdas = fixed ? Read<float>(folder / "lambdas.f32") : std::vector<float>();
  const Eigen::Index images = std::ssize(folds);
  const Matrix features =
      Matrix::Map(Read<float>(folder / "features.f32").data(), images, starts.back());
  const Truth truth = Truth::Map(marks.data(), images, std::ssize(marks) / images);
  WorkerPool pool(1);
  const LinearProblem problem{.features = features,
                              .group_starts = starts,
                              .truth = truth,
                              .folds = folds,
                              .fold_count = std::ranges::max(folds) + 1,
                              .pool = pool};

  const std::clock_t start = std::clock();
  const LinearFit fit = softmax ? FitGroupSoftmax(problem)
                        : fixed ? FitAt(kinds.at(args[0]), problem, lambdas, std::stof(args[2]))
                                : FitSparse(kinds.at(args[0]), problem);
  std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << '\n';
  Write(folder / "weights.f32", fit.weights);
  Write(folder / "bias.f32", fit.bias);
  if (fixed) return;
  Write(folder / "chosen.f32", fit.penalties);
  Write(folder / "out_of_fold.f32", fit.out_of_fold);
}

}  // namespace
}  // namespace tagbank

int main(int argc, char** argv) { tagbank::Run({argv + 1, argv + argc}); }
