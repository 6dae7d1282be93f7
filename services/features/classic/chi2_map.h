// Vedaldi and Zisserman's explicit map of the additive chi-squared kernel, the sum of
// 2xy / (x + y). A linear classifier on mapped values is a kernel classifier on the plain ones.
//
// A term equals sqrt(xy) sech(t / 2), with t = log(x / y). Replacing sech(t / 2) by
// a + (1 - a) cos(L t) makes it the dot product of
//
//   sqrt(a x),   sqrt((1 - a) x) cos(L log x),   sqrt((1 - a) x) sin(L log x)
//
// with the same of y. They sample a from the kernel's spectrum; here a and L minimise the worst
// relative error of the squared distance, (x - y)^2 / (x + y), which is what an SVM sees. That is
// within 4.7% for any x and y, and a term is exact where x = y or either is 0.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_CHI2_MAP_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_CHI2_MAP_H_

#include <vector>

#include "absl/types/span.h"

namespace tagbank {

// kChi2Terms values for each one, side by side. A negative value maps to minus its size's map.
std::vector<float> Chi2Map(absl::Span<const float> values);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_CHI2_MAP_H_
