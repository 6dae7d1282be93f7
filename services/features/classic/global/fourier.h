// Filtering in the frequency domain, for small squares whose side is a power of two.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_FOURIER_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_FOURIER_H_

#include <array>
#include <vector>

#include "absl/types/span.h"

namespace tagbank::fourier {

inline constexpr int kSide = 256;
// Cells along each side of the grid that magnitudes are averaged over.
inline constexpr int kCells = 4;
inline constexpr int kRunLength = 16;

// A filter's complex gains at neighbouring frequencies of one row of the spectrum.
struct Run {
  std::array<float, kRunLength> real;
  std::array<float, kRunLength> imag;
  int row;
  int column;  // Of the first gain; a multiple of kRunLength.
};

struct Filter {
  // The response is computed at every (kSide / samples)th pixel of each axis: 64, 128 or 256.
  int samples;
  // The gain is zero at all other frequencies.
  std::vector<Run> runs;
};

// Appends to `means`, for each filter and then each cell, the mean magnitude of the unscaled
// inverse transform of the gains times the spectrum of `image` (kSide by kSide, row by row).
//
// Sampling a signal at every kth pixel adds up the frequencies that are equal modulo kSide / k. So
// the filtered spectrum is folded to `samples` a side, and a small transform gives exact samples.
void MeanMagnitudes(absl::Span<const float> image, absl::Span<const Filter> filters,
                    std::vector<float>& means);

}  // namespace tagbank::fourier

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_FOURIER_H_
