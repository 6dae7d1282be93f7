// Colour, texture, position and surroundings of each cell of a 14 x 14 grid: the cues of Hoiem,
// Efros and Hebert (2005), with cells in place of superpixels. docs/stuff-bank.md lists the values.
// Mirroring a picture mirrors the grid and changes no value, so training needs no mirrored copies.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_CELLS_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_CELLS_H_

#include <opencv2/core/mat.hpp>

#include "common/matrix.h"

namespace tagbank {

// 8 of colour, and 8 of texture at each of three resolutions.
inline constexpr int kCellCues = 32;
// The cues of the cell, their means over 3 x 3 cells, 7 x 7 cells and the picture, and the
// position.
inline constexpr int kCellValues = (4 * kCellCues) + 2;

// A row of kCellValues for each cell, in reading order. `rgb` is CV_8UC3, of any size.
Matrix DescribeCells(const cv::Mat& rgb);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_CELLS_H_
