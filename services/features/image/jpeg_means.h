// Reads a progressive JPEG at 1/8 scale in a 64th of the memory. At that scale a pixel is the mean
// of a block, its DC coefficient, but libjpeg would keep all 64 coefficients until the last scan.
#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_JPEG_MEANS_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_JPEG_MEANS_H_

struct jpeg_decompress_struct;  // NOLINT(readability-identifier-naming): libjpeg names it.

namespace tagbank {

// Replaces libjpeg's store of coefficients. Call it just before jpeg_start_decompress.
void KeepOnlyBlockMeans(jpeg_decompress_struct& info);

// Passes over the data of the scan that has just begun, unless it holds means. The whole file must
// be in memory.
void SkipScanOfDetail(jpeg_decompress_struct& info);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_JPEG_MEANS_H_
