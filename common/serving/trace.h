// A request's identity across hops, in the form of W3C Trace Context.
#ifndef TAGBANK_COMMON_SERVING_TRACE_H_
#define TAGBANK_COMMON_SERVING_TRACE_H_

#include <string>
#include <string_view>

namespace tagbank {

inline constexpr std::string_view kTraceHeader = "traceparent";

// All fields are lower-case hexadecimal.
struct Trace {
  // A new span in the trace that `traceparent` names, or in a new trace if that is not valid.
  static Trace Continuing(std::string_view traceparent);

  // The `traceparent` for the calls that this span makes.
  std::string Header() const;

  std::string id;
  std::string span;
  // The caller's span, if there is one.
  std::string parent;
  std::string flags = "00";
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_TRACE_H_
