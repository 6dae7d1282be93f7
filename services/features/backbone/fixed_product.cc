#include "services/features/backbone/fixed_product.h"

#include "common/product.h"
#include "services/features/backbone/huge_pages.h"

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

std::shared_ptr<std::byte> FixedProduct::Pack(const dnnl::memory::desc& layout,
                                              const void* right) const {
  dnnl::memory plain = View(layout, right);
  auto bytes = AllocateInHugePages(packed_layout().get_size());
  dnnl::memory packed = View(packed_layout(), bytes.get());
  dnnl::reorder(plain, packed).execute(dnnl::stream(Engine()), plain, packed);
  return bytes;
}

void FixedProduct::Run(const void* left, const void* right, void* out) const {
  Series(*this).Run(left, right, out);
}

FixedProduct::Series::Series(const FixedProduct& product)
    : product_(product.product_),
      scratch_bytes_(product.plan_.scratchpad_desc().get_size()),
      stream_(Engine()),
      arguments_{{DNNL_ARG_SRC, View(product.plan_.src_desc(), nullptr)},
                 {DNNL_ARG_WEIGHTS, View(product.plan_.weights_desc(), nullptr)},
                 {DNNL_ARG_DST, View(product.plan_.dst_desc(), nullptr)},
                 {DNNL_ARG_SCRATCHPAD, View(product.plan_.scratchpad_desc(), nullptr)}} {}

void FixedProduct::Series::Run(const void* left, const void* right, void* out) {
  thread_local Scratch<uint8_t> scratch;
  arguments_[DNNL_ARG_SRC].set_data_handle(const_cast<void*>(left));
  arguments_[DNNL_ARG_WEIGHTS].set_data_handle(const_cast<void*>(right));
  arguments_[DNNL_ARG_DST].set_data_handle(out);
  arguments_[DNNL_ARG_SCRATCHPAD].set_data_handle(scratch.Take(scratch_bytes_).data());
  product_.execute(stream_, arguments_);
}

const FixedProduct& ProductsByTokens::For(int tokens) const {
  const absl::MutexLock lock(mutex_);
  auto found = products_.find(tokens);
  if (found == products_.end()) found = products_.emplace(tokens, make_(tokens)).first;
  return found->second;
}

}  // namespace tagbank
