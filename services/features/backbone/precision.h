#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_PRECISION_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_PRECISION_H_

#include <cstdint>

#include "absl/status/statusor.h"

namespace tagbank {

// The arithmetic of the backbone's large products.
enum class Precision : uint8_t { kAuto, kInt8, kFp32 };

// kInt8 or kFp32. kAuto is int8 on x86 CPUs with AVX2. On others it is fp32, and kInt8 an error.
absl::StatusOr<Precision> ResolvePrecision(Precision precision);

// Whether the CPU sums int8 products in 32 bits (VNNI or AMX). Others first add pairs in 16.
bool CpuSumsInt8Exactly();

// Whether the CPU multiplies bfloat16 faster than fp32.
bool CpuHasBf16();

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_PRECISION_H_
