#include "services/features/backbone/precision.h"

#include <dnnl.h>

#include "common/status.h"

namespace tagbank {
namespace {

// An instruction set's value has the bits of all the sets that it includes.
bool CpuHas(dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; }

}  // namespace

absl::StatusOr<Precision> ResolvePrecision(Precision precision) {
  const bool exact = CpuHas(dnnl_cpu_isa_avx2_vnni) || CpuHas(dnnl_cpu_isa_avx512_core_vnni);
  if (precision == Precision::kAuto) return exact ? Precision::kInt8 : Precision::kFp32;
  if (precision == Precision::kInt8 && !exact) {
    return Invalid("int8 needs a CPU with VNNI or AMX; use the precision auto or fp32");
  }
  return precision;
}

bool CpuHasBf16() { return CpuHas(dnnl_cpu_isa_avx512_core_bf16); }

}  // namespace tagbank
