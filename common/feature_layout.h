// The features' names, and what each position in their vectors means.
#ifndef TAGBANK_COMMON_FEATURE_LAYOUT_H_
#define TAGBANK_COMMON_FEATURE_LAYOUT_H_

#include <array>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "tagbank/v1/model.pb.h"

namespace tagbank {

inline constexpr std::string_view kEmbedding = "embedding";
inline constexpr std::string_view kObjectBank = "object-bank";
inline constexpr std::string_view kHogBank = "hog-bank";
inline constexpr std::string_view kStuffBank = "stuff-bank";
inline constexpr std::string_view kOpponentSift = "opponent-sift";
inline constexpr std::string_view kSift = "sift";
inline constexpr std::string_view kGist = "gist";
inline constexpr std::string_view kSharpness = "sharpness";
inline constexpr std::array kFeatureNames = {kObjectBank,   kEmbedding, kHogBank, kStuffBank,
                                             kOpponentSift, kSift,      kGist,    kSharpness};

// Whether the feature needs the backbone.
constexpr bool IsNeural(std::string_view name) { return name == kEmbedding || name == kObjectBank; }
constexpr bool IsBank(std::string_view name) {
  return name == kObjectBank || name == kHogBank || name == kStuffBank;
}
constexpr bool HasCodebook(std::string_view name) { return name == kOpponentSift || name == kSift; }

// The length of an embedding, of a patch's features, and so of a neural detector.
inline constexpr int kEmbeddingSize = 768;
// The backbone's patch grid is this many patches a side.
inline constexpr int kGridSide = 14;
inline constexpr int kPatches = kGridSide * kGridSide;
// The cells of a 1x1, a 2x2 and a 4x4 grid, in that order, each row by row.
inline constexpr int kPyramidCells = 21;
// Word histograms are ordered by cell, then word. sift has the cells above; opponent-sift has those
// of a 1x1 and a 2x2 grid, and then three bands from the top down.
inline constexpr int kOpponentSiftCells = 8;
inline constexpr int kGistSize = 512;
// Sharpness, and then measures of exposure.
inline constexpr int kSharpnessSize = 4;
// The values that the chi-squared map makes of each one.
inline constexpr int kChi2Terms = 3;

// One value of a bank. Values are ordered by object, then scale, then cell.
struct BankValue {
  int object;
  int scale;
  int cell;
};

constexpr int BankColumn(BankValue value, int scales) {
  return (((value.object * scales) + value.scale) * kPyramidCells) + value.cell;
}

constexpr BankValue BankValueAt(int column, int scales) {
  const int map = column / kPyramidCells;
  return {.object = map / scales, .scale = map % scales, .cell = column % kPyramidCells};
}

// Positions from `begin` up to, but without, `end`.
struct Range {
  int begin;
  int end;
};

struct Area {
  Range rows;
  Range columns;
};

// The part of a map that a pyramid cell pools. A level's cells cover the whole map, and overlap
// where it does not divide evenly.
constexpr Area CellArea(int cell, int height, int width) {
  int side = 1;
  for (; cell >= side * side; side *= 2) cell -= side * side;
  const auto part = [side](int index, int size) {
    return Range{.begin = index * size / side, .end = (((index + 1) * size) + side - 1) / side};
  };
  return {.rows = part(cell / side, height), .columns = part(cell % side, width)};
}

// The length of the feature's whole vector. Fails for an unknown feature or impossible settings.
absl::StatusOr<int> FeatureSize(const v1::FeatureSpec& spec);

// The rows of the feature's filters: one for each object or word.
inline int FilterCount(const v1::FeatureSpec& spec) {
  return spec.objects_size() + static_cast<int>(spec.words());
}

// Checks the settings, and that the filters are finite and as many as they call for.
absl::Status CheckFilters(const v1::FeatureSpec& spec, const Matrix& filters);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_FEATURE_LAYOUT_H_
