#include "services/features/classic/words/bag_of_words.h"

#include <array>
#include <memory>
#include <vector>

#include "common/status.h"
#include "services/features/classic/words/dense_sift.h"
#include "services/features/classic/words/word_index.h"

namespace tagbank {

// The files of models/codebooks: a byte for each value, word after word.
std::string_view SiftCodebookFile();
std::string_view OpponentSiftCodebookFile();

namespace {

struct Level {
  int rows;
  int columns;
  float weight;
};
using Pyramid = std::array<Level, 3>;

constexpr Pyramid kSiftPyramid = {{{1, 1, 0.25F}, {2, 2, 0.25F}, {4, 4, 0.5F}}};
constexpr Pyramid kOpponentPyramid = {{{1, 1, 1.0F / 3}, {2, 2, 1.0F / 3}, {3, 1, 1.0F / 3}}};

// Which of `parts` equal parts holds the middle of place `index` of `places`.
int PartOf(int index, int places, int parts) { return ((2 * index) + 1) * parts / (2 * places); }

std::vector<float> Histograms(const DescriptorGrid& grid, const std::vector<Nearest>& nearest,
                              int words, const Pyramid& pyramid) {
  std::vector<float> values;
  for (const Level& level : pyramid) {
    std::vector<int> counts(level.rows * level.columns * words);
    for (int y = 0; y < grid.rows; ++y) {
      for (int x = 0; x < grid.columns; ++x) {
        const int cell = (PartOf(y, grid.rows, level.rows) * level.columns) +
                         PartOf(x, grid.columns, level.columns);
        ++counts[(cell * words) + nearest[(y * grid.columns) + x].word];
      }
    }
    const float unit = nearest.empty() ? 0 : level.weight / nearest.size();
    for (const int count : counts) values.push_back(count * unit);
  }
  return values;
}

absl::StatusOr<PixelFeature> MakeWords(const Matrix& codebook, SiftColour colour,
                                       const Pyramid& pyramid) {
  const int words = codebook.rows();
  if (words == 0) return Invalid("the codebook has no words");
  if (codebook.cols() != DescriptorSize(colour)) {
    return Invalid("the codebook's words have ", codebook.cols(), " values, and need ",
                   DescriptorSize(colour));
  }
  if (!(codebook.array() >= 0 && codebook.array() <= UINT8_MAX).all()) {
    return Invalid("the codebook has a value outside 0 to 255");
  }
  const ByteRows bytes = (codebook.array() + 0.5F).cast<uint8_t>();
  return [index = std::make_shared<const WordIndex>(bytes), words, colour,
          pyramid](const cv::Mat& rgb) {
    const DescriptorGrid grid = DenseSift(rgb, colour);
    return Histograms(grid, index->Find(grid.descriptors), words, pyramid);
  };
}

}  // namespace

absl::StatusOr<PixelFeature> MakeSiftWords(const Matrix& codebook) {
  return MakeWords(codebook, SiftColour::kGrey, kSiftPyramid);
}

absl::StatusOr<PixelFeature> MakeOpponentSiftWords(const Matrix& codebook) {
  return MakeWords(codebook, SiftColour::kOpponent, kOpponentPyramid);
}

Matrix BuiltInCodebook(std::string_view feature) {
  const SiftColour colour = ColourOf(feature);
  const std::string_view file =
      colour == SiftColour::kGrey ? SiftCodebookFile() : OpponentSiftCodebookFile();
  const int size = DescriptorSize(colour);
  return ByteRows::Map(reinterpret_cast<const uint8_t*>(file.data()), file.size() / size, size)
      .cast<float>();
}

}  // namespace tagbank
