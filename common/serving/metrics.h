// The process's Prometheus metrics. docs/monitoring.md lists them.
#ifndef TAGBANK_COMMON_SERVING_METRICS_H_
#define TAGBANK_COMMON_SERVING_METRICS_H_

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include <chrono>
#include <string>

namespace tagbank {

// Each gives the family of that name, which is made at its first use and lasts as long as the
// process. A lookup takes a lock, so hot paths keep the result. A caller's text is never a label.
prometheus::Family<prometheus::Counter>& Counters(const std::string& name, const std::string& help);
prometheus::Family<prometheus::Gauge>& Gauges(const std::string& name, const std::string& help);
prometheus::Family<prometheus::Histogram>& Histograms(const std::string& name,
                                                      const std::string& help);

// From 250 microseconds to a minute.
prometheus::Histogram::BucketBoundaries SecondsBuckets();

// Every metric in the text format, with the process's own memory and CPU time.
std::string MetricsText();

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_METRICS_H_
