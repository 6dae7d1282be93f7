#include "tests/services/features/classic/global/plain_gist.h"

#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>

#include "services/features/classic/global/grey.h"

namespace tagbank {
namespace {

using std::numbers::pi;

// `gain` takes cycles a picture. Both channels hold it, to scale complex numbers in one product.
template <typename Function>
cv::Mat Gains(int side, Function gain) {
  cv::Mat gains(side, side, CV_32FC2);
  const auto cycles = [side](int index) { return index < side / 2 ? index : index - side; };
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      gains.at<cv::Vec2f>(y, x) = cv::Vec2f::all(gain(cycles(x), cycles(y)));
    }
  }
  return gains;
}

cv::Mat LowPass(const cv::Mat& image) {
  static const cv::Mat gains = Gains(image.rows, [](double x, double y) {
    const double gain = std::exp(-std::pow(std::hypot(x, y) / (4 / std::sqrt(std::log(2))), 2));
    return gain < 1e-20 ? 0 : gain;  // Subnormal numbers would slow the peer unfairly.
  });
  cv::Mat spectrum;
  cv::Mat smooth;
  cv::dft(image, spectrum, cv::DFT_COMPLEX_OUTPUT);
  cv::idft(spectrum.mul(gains), smooth, cv::DFT_SCALE | cv::DFT_REAL_OUTPUT);
  return smooth;
}

std::vector<cv::Mat> MakeFilters() {
  std::vector<cv::Mat> filters;
  for (int scale = 0; scale < 4; ++scale) {
    const double peak = 256 * 0.3 / std::pow(1.85, scale);
    for (int direction = 0; direction < 8; ++direction) {
      filters.push_back(Gains(256, [&](double x, double y) {
        const double off = (std::hypot(x, y) / peak) - 1;
        const double angle = std::remainder(std::atan2(y, x) - (direction * pi / 8), 2 * pi);
        const double gain = std::exp((-3.5 * off * off) - (2 * pi * angle * angle));
        return gain < 1e-20 ? 0 : gain / (256 * 256);
      }));
    }
  }
  return filters;
}

}  // namespace

cv::Mat PlainPrefilter(const cv::Mat& grey) {
  cv::Mat image;
  grey.convertTo(image, CV_32F, 1, 1);
  cv::log(image, image);
  cv::Mat padded;
  cv::copyMakeBorder(image, padded, 5, 5, 5, 5, cv::BORDER_REFLECT);
  const cv::Mat detail = padded - LowPass(padded);
  cv::Mat contrast;
  cv::sqrt(cv::abs(LowPass(detail.mul(detail))), contrast);
  return cv::Mat(detail / (0.2 + contrast))(cv::Rect(5, 5, 256, 256));
}

std::vector<float> PlainFilterBank(const cv::Mat& prefiltered) {
  static const std::vector<cv::Mat> filters = MakeFilters();
  cv::Mat spectrum;
  cv::dft(prefiltered, spectrum, cv::DFT_COMPLEX_OUTPUT);
  std::vector<float> values;
  cv::Mat response;
  std::vector<cv::Mat> parts;
  cv::Mat magnitude;
  for (const cv::Mat& filter : filters) {
    cv::multiply(spectrum, filter, response);
    cv::idft(response, response);
    cv::split(response, parts);
    cv::magnitude(parts[0], parts[1], magnitude);
    for (int cell = 0; cell < 16; ++cell) {
      values.push_back(cv::mean(magnitude(cv::Rect(cell % 4 * 64, cell / 4 * 64, 64, 64)))[0]);
    }
  }
  return values;
}

std::vector<float> PlainGist(const cv::Mat& rgb) {
  return PlainFilterBank(PlainPrefilter(GreySquare(rgb, 256)));
}

double RelativeError(const std::vector<float>& actual, const std::vector<float>& expected) {
  return cv::norm(actual, expected) / cv::norm(expected);
}

}  // namespace tagbank
