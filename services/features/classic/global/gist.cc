#include "services/features/classic/global/gist.h"

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <opencv2/core.hpp>

#include "common/product.h"
#include "services/features/classic/global/fourier.h"
#include "services/features/classic/global/grey.h"

namespace tagbank {
namespace {

using fourier::kSide;
using std::numbers::pi;

constexpr int kPad = 5;
constexpr int kPadded = kSide + (2 * kPad);
constexpr int kDirections = 8;
// For each scale, the samples a side. The spectrum of a response's energy is a bump with a
// deviation of 0.38 f_s, or 29, 16, 8 and 5 cycles a picture; these rates are over four times that.
constexpr std::array kSamples = {128, 128, 64, 64};
// A run of gains is left out when all are below e to this power, which is 0.001.
constexpr double kLeastLogGain = -6.9;
// Above this many cycles a picture the low-pass filter's gain is under 1e-7.
constexpr int kLowPassCycles = 19;

// The low-pass filter exp(-f^2 / s^2) is separable, and passes few frequencies. Along one axis it
// is B'B, where B's rows are their sines and cosines, each times the root of its gain.
Matrix LowPassBasis() {
  constexpr double kWidthSquared = 16 / std::numbers::ln2;
  Matrix basis((2 * kLowPassCycles) + 1, kPadded);
  for (int cycles = -kLowPassCycles; cycles <= kLowPassCycles; ++cycles) {
    const double gain = std::exp(-cycles * cycles / kWidthSquared);
    for (int x = 0; x < kPadded; ++x) {
      const double phase = 2 * pi * cycles * x / kPadded;
      basis(cycles + kLowPassCycles, x) =
          std::sqrt(gain / kPadded) * (std::cos(phase) + std::sin(phase));
    }
  }
  return basis;
}

Matrix LowPass(const Matrix& image) {
  static const Matrix basis = LowPassBasis();
  const Matrix coefficients = MultiplyRows(Multiply(basis, image), basis);
  return MultiplyColumns(basis, Multiply(coefficients, basis));
}

// Takes out the local mean of log(1 + grey), and divides by the local contrast.
Matrix EvenOut(const cv::Mat& grey) {
  static const Vector logs = Vector::LinSpaced(256, 1, 256).array().log();
  cv::Mat padded;
  cv::copyMakeBorder(grey, padded, kPad, kPad, kPad, kPad, cv::BORDER_REFLECT);
  Matrix detail(kPadded, kPadded);
  for (int i = 0; i < kPadded * kPadded; ++i) detail(i) = logs[padded.data[i]];
  detail -= LowPass(detail);
  const Matrix variance = LowPass(detail.cwiseAbs2());
  const auto inner = [](const Matrix& all) { return all.block(kPad, kPad, kSide, kSide).array(); };
  return inner(detail) / (0.2F + inner(variance).abs().sqrt());
}

// In cycles a pixel, from -1/2 up to 1/2.
double Frequency(int index) { return (index < kSide / 2 ? index : index - kSide) / (1.0 * kSide); }

std::vector<fourier::Filter> MakeFilters() {
  std::vector<fourier::Filter> filters;
  std::vector<double> peaks;
  for (int scale = 0; scale < std::ssize(kSamples); ++scale) {
    filters.insert(filters.end(), kDirections, {.samples = kSamples[scale], .runs = {}});
    peaks.push_back(0.3 / std::pow(1.85, scale));
  }
  for (int first = 0; first < kSide * kSide; first += fourier::kRunLength) {
    const int row = first / kSide;
    const int column = first % kSide;
    Eigen::Array<double, fourier::kRunLength, 1> radii;
    Eigen::Array<double, fourier::kRunLength, 1> angles;
    for (int i = 0; i < fourier::kRunLength; ++i) {
      radii[i] = std::hypot(Frequency(row), Frequency(column + i));
      angles[i] = std::atan2(Frequency(row), Frequency(column + i));
    }
    for (int number = 0; number < std::ssize(filters); ++number) {
      const auto turn = (angles - (number % kDirections * pi / kDirections)).abs().eval();
      const auto log_gains = (-3.5 * (radii / peaks[number / kDirections] - 1).square() -
                              2 * pi * turn.min(2 * pi - turn).square())
                                 .eval();
      if (log_gains.maxCoeff() < kLeastLogGain) continue;
      // The phase moves each sample to the middle of the pixels that it stands for.
      const double shift = ((1.0 * kSide / filters[number].samples) - 1) / 2;
      fourier::Run run{.real = {}, .imag = {}, .row = row, .column = column};
      for (int i = 0; i < fourier::kRunLength; ++i) {
        const std::complex<float> gain =
            std::polar<float>(std::exp(log_gains[i]) / (kSide * kSide),
                              2 * pi * shift * (Frequency(row) + Frequency(column + i)));
        run.real[i] = gain.real();
        run.imag[i] = gain.imag();
      }
      filters[number].runs.push_back(run);
    }
  }
  return filters;
}

}  // namespace

std::vector<float> Gist(const cv::Mat& rgb) {
  static const std::vector<fourier::Filter> filters = MakeFilters();
  const Matrix image = EvenOut(GreySquare(rgb, kSide));
  std::vector<float> values;
  fourier::MeanMagnitudes({image.data(), static_cast<size_t>(image.size())}, filters, values);
  return values;
}

}  // namespace tagbank
