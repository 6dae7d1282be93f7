// Times gist, plain cv::dft and sharpness in turn on each photo, for tests/bench/gist.py.
//
//   gist_bench ROUNDS PHOTO...
//
// Prints a line for each photo, with the least milliseconds of thread CPU time that each step took.
#include <algorithm>
#include <ctime>
#include <iostream>
#include <map>
#include <opencv2/core.hpp>
#include <string>

#include "common/files.h"
#include "services/features/classic/global/gist.h"
#include "services/features/classic/global/grey.h"
#include "services/features/classic/global/sharpness.h"
#include "services/features/classic/pixel_feature.h"
#include "tests/services/features/classic/global/plain_gist.h"

namespace tagbank {
namespace {

double Milliseconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1e3) + (now.tv_nsec / 1e6);
}

void Measure(const cv::Mat& rgb, int rounds) {
  std::map<std::string, double> best;
  const auto timed = [&best](const std::string& name, const auto& step) {
    const double start = Milliseconds();
    auto result = step();
    const double spent = Milliseconds() - start;
    double& least = best.try_emplace(name, spent).first->second;
    least = std::min(least, spent);
    return result;
  };
  for (int round = 0; round < rounds; ++round) {
    timed("gist", [&] { return Gist(rgb); });
    timed("sharpness", [&] { return Sharpness(rgb); });
    const cv::Mat grey = timed("grey", [&] { return GreySquare(rgb, 256); });
    // Which of OpenCV's two transforms is the faster depends on the CPU.
    for (const bool ipp : {false, true}) {
      cv::ipp::setUseIPP(ipp);
      const cv::Mat even = timed("prefilter", [&] { return PlainPrefilter(grey); });
      timed("filters", [&] { return PlainFilterBank(even); });
    }
  }
  for (const auto& [name, least] : best) std::cout << name << '=' << least << ' ';
  std::cout << "error=" << RelativeError(Gist(rgb), PlainGist(rgb)) << '\n';
}

}  // namespace
}  // namespace tagbank

int main(int argc, char** argv) {
  for (int i = 2; i < argc; ++i) {
    const auto bytes = tagbank::ReadFile(argv[i]);
    const auto picture = bytes.ok()
                             ? tagbank::DecodeImage(*bytes, {.min_side = tagbank::kClassicSide})
                             : bytes.status();
    if (!picture.ok()) {
      std::cerr << argv[i] << ": " << picture.status() << '\n';
      return 1;
    }
    tagbank::Measure(picture->pixels, std::stoi(argv[1]));
  }
}
