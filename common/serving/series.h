#ifndef TAGBANK_COMMON_SERVING_SERIES_H_
#define TAGBANK_COMMON_SERVING_SERIES_H_

#include <memory>

#include "common/serving/metrics.h"

namespace tagbank {

template <typename Metric>
struct SeriesRemover {
  void operator()(Metric* metric) const { family->Remove(metric); }
  prometheus::Family<Metric>* family = nullptr;
};

// One of a metric's series, which leaves its family when it is destroyed.
template <typename Metric>
using Series = std::unique_ptr<Metric, SeriesRemover<Metric>>;

// No other Series of the family may have these labels.
template <typename Metric, typename... Buckets>
Series<Metric> AddSeries(prometheus::Family<Metric>& family, const prometheus::Labels& labels,
                         const Buckets&... buckets) {
  return Series<Metric>(&family.Add(labels, buckets...), {&family});
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_SERIES_H_
