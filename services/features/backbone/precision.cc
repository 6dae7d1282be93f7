#include "services/features/backbone/precision.h"

#include <dnnl.h>

#include "common/status.h"

namespace tagbank {
namespace {

// An instruction set's value has the bits of all the sets that it includes.
bool CpuHas(dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; }

}  // namespace

absl::StatusOr<Precision> ResolvePrecision(Precision precision) {
  const bool fast = CpuHas(dnnl_cpu_isa_avx2);
  if (precision == Precision::kAuto) return fast ? Precision::kInt8 : Precision::kFp32;
  if (precision == Precision::kInt8 && !fast) {
    return Invalid("int8 needs an x86 CPU with AVX2; use the precision auto or fp32");
  }
  return precision;
}

bool CpuSumsInt8Exactly() {
  return CpuHas(dnnl_cpu_isa_avx2_vnni) || CpuHas(dnnl_cpu_isa_avx512_core_vnni);
}

bool CpuHasBf16() { return CpuHas(dnnl_cpu_isa_avx512_core_bf16); }

}  // namespace tagbank
