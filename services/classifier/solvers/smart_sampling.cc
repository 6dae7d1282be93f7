#include "services/classifier/solvers/smart_sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

namespace tagbank {
namespace {

constexpr int kParts = 5;
constexpr int kFirstOfEachClass = 30;
// The sample is drawn once, at a middling C, and serves every C that is tried later.
constexpr float kCost = 3;
constexpr float kTolerance = 0.05F;

using Parts = std::array<std::vector<SvmExample>, kParts>;

// `places` gives each row of the Gram matrix its place in a random order.
Parts Split(std::vector<SvmExample> examples, const std::vector<int>& places) {
  std::ranges::sort(examples, {}, [&](SvmExample example) { return places[example.index]; });
  Parts parts;
  std::array<int, 2> seen = {};
  for (const SvmExample example : examples) {
    const bool early = seen[example.target > 0 ? 1 : 0]++ < kFirstOfEachClass;
    parts[early ? 0 : places[example.index] * kParts / std::ssize(places)].push_back(example);
  }
  return parts;
}

}  // namespace

void SmartSample(std::vector<std::vector<SvmExample>>& problems, Gram& gram, WorkerPool& pool) {
  std::vector<int> places(gram.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937(places.size()));
  const int count = static_cast<int>(problems.size());
  std::vector<Parts> parts;
  std::vector<DualSvm> machines;
  for (std::vector<SvmExample>& examples : problems) {
    examples = parts.emplace_back(Split(examples, places)).front();
    machines.emplace_back(gram, examples);
  }
  PrepareRows(problems, gram, pool);
  for (int part = 1; part < kParts; ++part) {
    pool.ParallelFor(count, [&](int i) {
      DualSvm& machine = machines[i];
      machine.Solve(kCost, kTolerance);
      for (const SvmExample example : parts[i][part]) {
        if (std::abs(machine.Decision(example.index)) < 1) machine.Add(example);
      }
      problems[i] = machine.examples();
    });
    PrepareRows(problems, gram, pool);
  }
}

void PrepareRows(const std::vector<std::vector<SvmExample>>& problems, Gram& gram,
                 WorkerPool& pool) {
  std::vector<bool> wanted(gram.size());
  for (const std::vector<SvmExample>& examples : problems) {
    for (const SvmExample example : examples) wanted[example.index] = true;
  }
  gram.Prepare(wanted, pool);
}

}  // namespace tagbank
