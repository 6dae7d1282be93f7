#include "services/features/backbone/fixed_product.h"

#include "common/product.h"

namespace tagbank {
namespace {

const dnnl::engine& Engine() {
  StayOnThisThread();
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

dnnl::memory View(const dnnl::memory::desc& layout, const void* data) {
  return {layout, Engine(), const_cast<void*>(data)};
}

// With its own working memory, a primitive could not be shared between threads.
dnnl::primitive_attr CallersScratch() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

}  // namespace

FixedProduct::FixedProduct(const dnnl::memory::desc& left, const dnnl::memory::desc& right,
                           const dnnl::memory::desc& out)
    : plan_(Engine(), left, right, out, CallersScratch()), product_(plan_) {}

dnnl::memory FixedProduct::Pack(const dnnl::memory::desc& layout, const void* right) const {
  dnnl::memory plain = View(layout, right);
  dnnl::memory packed(plan_.weights_desc(), Engine());
  dnnl::reorder(plain, packed).execute(dnnl::stream(Engine()), plain, packed);
  return packed;
}

void FixedProduct::Run(const void* left, const void* right, void* out) const {
  thread_local Scratch<uint8_t> scratch;
  const dnnl::memory::desc needed = plan_.scratchpad_desc();
  product_.execute(dnnl::stream(Engine()),
                   {{DNNL_ARG_SRC, View(plan_.src_desc(), left)},
                    {DNNL_ARG_WEIGHTS, View(plan_.weights_desc(), right)},
                    {DNNL_ARG_DST, View(plan_.dst_desc(), out)},
                    {DNNL_ARG_SCRATCHPAD, View(needed, scratch.Take(needed.get_size()).data())}});
}

}  // namespace tagbank
