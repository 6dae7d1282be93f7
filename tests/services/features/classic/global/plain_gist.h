// GIST as it is defined, with whole transforms by cv::dft: the tests' answer, the benchmark's peer.
#ifndef TAGBANK_TESTS_SERVICES_FEATURES_CLASSIC_GLOBAL_PLAIN_GIST_H_
#define TAGBANK_TESTS_SERVICES_FEATURES_CLASSIC_GLOBAL_PLAIN_GIST_H_

#include <opencv2/core/mat.hpp>
#include <vector>

namespace tagbank {

// The two steps after the picture is grey and 256x256.
cv::Mat PlainPrefilter(const cv::Mat& grey);
std::vector<float> PlainFilterBank(const cv::Mat& prefiltered);

std::vector<float> PlainGist(const cv::Mat& rgb);

// The Euclidean distance from `expected`, as a share of its length.
double RelativeError(const std::vector<float>& actual, const std::vector<float>& expected);

}  // namespace tagbank

#endif  // TAGBANK_TESTS_SERVICES_FEATURES_CLASSIC_GLOBAL_PLAIN_GIST_H_
