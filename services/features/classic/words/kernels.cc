#include "services/features/classic/words/kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

// Vectors are held in arrays, which rules out the targets whose vectors have no fixed size. The
// later AVX-512 targets add nothing that is used here.
#define HWY_DISABLED_TARGETS \
  (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "services/features/classic/words/kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tagbank::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<int32_t> kInts;
constexpr hn::ScalableTag<int8_t> kSigned;
constexpr hn::ScalableTag<uint8_t> kBytes;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;
constexpr int kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }

// The angle of (x, y) in eighths of a turn, from -4 to 4, to within 2e-4: the arctangent of the
// smaller over the larger by an odd polynomial, reflected into its octant.
HWY_INLINE Floats Direction(Floats x, Floats y) {
  const Floats across = hn::Abs(x);
  const Floats down = hn::Abs(y);
  const Floats r = hn::Div(hn::Min(across, down), hn::Max(hn::Max(across, down), Splat(1e-9F)));
  const Floats r2 = hn::Mul(r, r);
  Floats angle = hn::MulAdd(r2, Splat(-0.04964F), Splat(0.18623F));
  angle = hn::MulAdd(angle, r2, Splat(-0.40893F));
  angle = hn::Mul(hn::MulAdd(angle, r2, Splat(1.27224F)), r);
  angle = hn::IfThenElse(hn::Gt(down, across), hn::Sub(Splat(2), angle), angle);
  angle = hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Sub(Splat(4), angle), angle);
  return hn::CopySign(angle, y);
}

// Row y of the channel, with its end values repeated once on either side.
void MixRow(const cv::Mat& rgb, int y, ChannelMix mix, float* HWY_RESTRICT out) {
  const auto* HWY_RESTRICT pixel = rgb.ptr<uint8_t>(std::min(y, rgb.rows - 1));
  const int width = rgb.cols;
  for (int x = 0; x < width; ++x, pixel += 3) {
    const int sum = (mix.red * pixel[0]) + (mix.green * pixel[1]) + (mix.blue * pixel[2]);
    out[x + 1] = static_cast<float>(sum) * mix.scale;
  }
  out[0] = out[1];
  out[width + 1] = out[width];
}

// Adds a row's gradients to the sums of the cell rows above and below it, by direction and then x.
void AddGradients(const std::array<float*, 3>& rows, int stride, float lower_share,
                  float* HWY_RESTRICT upper, float* HWY_RESTRICT lower) {
  for (int x = 0; x < stride; x += kLanes) {
    const auto at = [&](int row, int shift)
                        HWY_ATTR { return hn::LoadU(kFloats, rows[row] + x + shift); };
    const Floats dx = hn::Sub(at(1, 2), at(1, 0));
    const Floats dy = hn::Sub(at(2, 1), at(0, 1));
    const Floats size = hn::Mul(hn::Sqrt(hn::MulAdd(dx, dx, hn::Mul(dy, dy))), Splat(0.5F));
    const Floats angle = Direction(dx, dy);
    for (int d = 0; d < kSiftDirections; ++d) {
      const Floats centre = Splat(d <= 4 ? d : d - kSiftDirections);
      const Floats away = hn::AbsDiff(d == 4 ? hn::Abs(angle) : angle, centre);
      const Floats part = hn::ZeroIfNegative(hn::NegMulAdd(away, size, size));
      const int i = (d * stride) + x;
      hn::Store(hn::MulAdd(part, Splat(1 - lower_share), hn::Load(kFloats, upper + i)), kFloats,
                upper + i);
      hn::Store(hn::MulAdd(part, Splat(lower_share), hn::Load(kFloats, lower + i)), kFloats,
                lower + i);
    }
  }
}

// The pixel at the centre of a cell along a side.
int Centre(int cell, int pixels) { return ((pixels - 1) % kSiftStep / 2) + (cell * kSiftStep); }

// The sum of a cell's triangle of weights over the pixels that exist.
float Coverage(int cell, int pixels) {
  const auto lost = [](int room) {
    const int beyond = std::max(0, kSiftStep - 1 - room);
    return static_cast<float>(beyond * (beyond + 1)) / (2 * kSiftStep);
  };
  return kSiftStep - lost(Centre(cell, pixels)) - lost(pixels - 1 - Centre(cell, pixels));
}

// Turns a cell row's sums, by direction and then x, into its cells.
void PoolAcross(const float* sums, int stride, int width, float coverage, float* cells) {
  for (int cell = 0; cell < CellCount(width); ++cell) {
    const int centre = Centre(cell, width);
    std::array<float, kSiftDirections> total{};
    for (int x = std::max(0, centre - kSiftStep + 1); x < std::min(width, centre + kSiftStep);
         ++x) {
      const auto weight = static_cast<float>(kSiftStep - std::abs(x - centre));
      for (int d = 0; d < kSiftDirections; ++d) total[d] += weight * sums[(d * stride) + x];
    }
    const float scale = 1 / (kSiftStep * coverage * Coverage(cell, width));
    for (const float sum : total) *cells++ = sum * scale;
  }
}

// By row, column and direction. Only three rows of pixels and two of sums are held at a time.
std::vector<float> Cells(const cv::Mat& rgb, ChannelMix mix) {
  const int stride = hwy::RoundUpTo(rgb.cols, kLanes);
  const int cell_row = CellCount(rgb.cols) * kSiftDirections;
  std::vector<float> cells(CellCount(rgb.rows) * cell_row);
  std::vector<float> channel(3 * (stride + 2));
  std::array rows = {channel.data(), &channel[stride + 2], &channel[2 * (stride + 2)]};
  MixRow(rgb, 0, mix, rows[1]);
  MixRow(rgb, 0, mix, rows[2]);
  hwy::AlignedVector<float> upper(kSiftDirections * stride);
  hwy::AlignedVector<float> lower(upper.size());
  for (int cell = -1; cell < CellCount(rgb.rows); ++cell) {
    const int centre = Centre(cell, rgb.rows);
    for (int y = std::max(0, centre); y < std::min(rgb.rows, centre + kSiftStep); ++y) {
      std::ranges::rotate(rows, rows.begin() + 1);
      MixRow(rgb, y + 1, mix, rows[2]);
      AddGradients(rows, stride, static_cast<float>(y - centre) / kSiftStep, upper.data(),
                   lower.data());
    }
    if (cell >= 0) {
      PoolAcross(upper.data(), stride, rgb.cols, Coverage(cell, rgb.rows), &cells[cell * cell_row]);
    }
    upper.swap(lower);
    std::ranges::fill(lower, 0.0F);
  }
  return cells;
}

// sqrt(h / sum(h)) = sqrt(h) / sqrt(sum(h)): roots are taken once a cell, and a descriptor is four
// runs of them times one factor.
void Describe(const cv::Mat& rgb, ChannelMix mix, Eigen::Ref<ByteRows>& out) {
  constexpr int kRun = kSiftSide * kSiftDirections;
  constexpr float kFloor = kContrastFloor * kSiftSide * kSiftSide;
  const hn::Rebind<uint8_t, decltype(kInts)> narrow;
  const std::vector<float> cells = Cells(rgb, mix);
  std::vector<float> roots(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) roots[i] = std::sqrt(cells[i]);
  const int cell_row = CellCount(rgb.cols) * kSiftDirections;
  const int columns = CellCount(rgb.cols) - kSiftSide + 1;
  for (int place = 0; place < out.rows(); ++place) {
    const int corner = (place / columns * cell_row) + (place % columns * kSiftDirections);
    const auto source = [=](int i) { return corner + (i / kRun * cell_row) + (i % kRun); };
    Floats sums = Splat(0);
    for (int i = 0; i < kSiftSize; i += kLanes) {
      sums = hn::Add(sums, hn::LoadU(kFloats, &cells[source(i)]));
    }
    const float sum = hn::ReduceSum(kFloats, sums);
    const Floats factor = Splat(512 * std::sqrt(sum) / std::max(sum, kFloor));
    for (int i = 0; i < kSiftSize; i += kLanes) {
      const Ints values = hn::NearestInt(hn::Mul(hn::LoadU(kFloats, &roots[source(i)]), factor));
      hn::StoreU(hn::DemoteTo(narrow, values), narrow, &out(place, i));
    }
  }
}

// A tile of the product is this many descriptors by this many vectors of words, all in registers.
constexpr int kTileRows = HWY_TARGET == HWY_AVX3_DL ? 6 : 4;
constexpr int kTileVectors = HWY_TARGET == HWY_AVX3_DL ? 4 : 2;
// Descriptors that stay in the second-level cache while the panels pass by.
constexpr int kBlockRows = 480;

// For each lane, the best of the words that have passed through it.
struct Leaders {
  Ints scores;
  Ints words;
};

// Adds four products to each lane of `sum`.
HWY_INLINE void AddQuads(hn::Vec<decltype(kBytes)> x, hn::Vec<decltype(kSigned)> w, Ints& sum) {
#if HWY_TARGET == HWY_AVX3_DL
  // Given the intrinsic, GCC keeps two copies of each sum, spills them, and takes twice as long.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(w.raw));
#else
  sum = hn::SumOfMulQuadAccumulate(kInts, x, w, sum);
#endif
}

// The products x.(w - kOffset) of a tile, by descriptor and then vector.
HWY_NOINLINE void MultiplyTile(const WordPanels& panels, int first_word, int size,
                               const std::array<const uint8_t*, kTileRows>& rows, int32_t* out) {
  const int in_panel = first_word % WordPanels::kWords;
  const int8_t* values =
      &panels.values[((first_word - in_panel) * size) + (in_panel * WordPanels::kQuad)];
  // The sums stay in registers only if every loop over them is unrolled.
  Ints sums[kTileRows * kTileVectors];
#pragma GCC unroll 24
  for (Ints& sum : sums) sum = hn::Zero(kInts);
  HWY_ASSUME(size > 0);
  for (int i = 0; i < size; i += WordPanels::kQuad) {
#pragma GCC unroll 8
    for (int r = 0; r < kTileRows; ++r) {
      int32_t quad = 0;
      std::memcpy(&quad, rows[r] + i, sizeof quad);
      const auto x = hn::BitCast(kBytes, hn::Set(kInts, quad));
#pragma GCC unroll 8
      for (int v = 0; v < kTileVectors; ++v) {
        const auto w = hn::Load(kSigned, values + (v * kLanes * WordPanels::kQuad));
        AddQuads(x, w, sums[(r * kTileVectors) + v]);
      }
    }
    values += WordPanels::kWords * WordPanels::kQuad;
  }
#pragma GCC unroll 24
  for (int i = 0; i < kTileRows * kTileVectors; ++i) hn::Store(sums[i], kInts, out + (i * kLanes));
}

// |x - w|^2 = |x|^2 - 2 kOffset sum(x) - score, where score = 2 x.(w - kOffset) - |w|^2. So the
// nearest word has the highest score, and no more than a tile of products is ever stored.
HWY_INLINE void SearchTile(const WordPanels& panels, int first_word, int size,
                           const std::array<const uint8_t*, kTileRows>& rows, Leaders* leaders) {
  HWY_ALIGN int32_t sums[kTileRows * kTileVectors * kLanes];
  MultiplyTile(panels, first_word, size, rows, sums);
  for (int r = 0; r < kTileRows; ++r) {
    Leaders best = leaders[r];
    for (int v = 0; v < kTileVectors; ++v) {
      const int word = first_word + (v * kLanes);
      const Ints sum = hn::Load(kInts, &sums[((r * kTileVectors) + v) * kLanes]);
      const Ints scores = hn::Sub(hn::Add(sum, sum), hn::Load(kInts, &panels.squares[word]));
      best.words = hn::IfThenElse(hn::Gt(scores, best.scores), hn::Iota(kInts, word), best.words);
      best.scores = hn::Max(scores, best.scores);
    }
    leaders[r] = best;
  }
}

Nearest Winner(const Leaders& leaders, const uint8_t* descriptor, int size) {
  const Ints top = hn::MaxOfLanes(kInts, leaders.scores);
  const Ints none = hn::Set(kInts, std::numeric_limits<int32_t>::max());
  int32_t own = 0;
  for (int i = 0; i < size; ++i) own += descriptor[i] * (descriptor[i] - (2 * WordPanels::kOffset));
  return {.word = hn::ReduceMin(kInts,
                                hn::IfThenElse(hn::Eq(leaders.scores, top), leaders.words, none)),
          .squared_distance = own - hn::GetLane(top)};
}

void Search(const WordPanels& panels, const ByteView& descriptors, absl::Span<Nearest> out) {
  const int size = descriptors.cols();
  const int words = panels.squares.size();
  Leaders leaders[kBlockRows];
  for (int first = 0; first < descriptors.rows(); first += kBlockRows) {
    const int count = std::min<int>(kBlockRows, descriptors.rows() - first);
    // A last tile that is not full repeats its last descriptor.
    const auto row = [&](int r) { return descriptors.row(first + std::min(r, count - 1)).data(); };
    for (Leaders& best : leaders) {
      best = {.scores = hn::Set(kInts, std::numeric_limits<int32_t>::min()),
              .words = hn::Zero(kInts)};
    }
    for (int word = 0; word < words; word += kTileVectors * kLanes) {
      for (int top = 0; top < count; top += kTileRows) {
        std::array<const uint8_t*, kTileRows> rows{};
        for (int r = 0; r < kTileRows; ++r) rows[r] = row(top + r);
        SearchTile(panels, word, size, rows, &leaders[top]);
      }
    }
    for (int r = 0; r < count; ++r) out[first + r] = Winner(leaders[r], row(r), size);
  }
}

}  // namespace
}  // namespace tagbank::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tagbank {

HWY_EXPORT(Describe);
HWY_EXPORT(Search);

void DescribeChannel(const cv::Mat& rgb, ChannelMix mix, Eigen::Ref<ByteRows>& out) {
  HWY_DYNAMIC_DISPATCH(Describe)(rgb, mix, out);
}

void SearchPanels(const WordPanels& panels, const ByteView& descriptors, absl::Span<Nearest> out) {
  HWY_DYNAMIC_DISPATCH(Search)(panels, descriptors, out);
}

}  // namespace tagbank
#endif  // HWY_ONCE
