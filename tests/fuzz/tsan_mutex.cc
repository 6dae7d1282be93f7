// Tells TSan about absl::Mutex, whose library is not instrumented: TSan would see no lock at all.
// These definitions take the place of the library's, and call them between TSan's annotations.
// TSan ignores what happens in there, which includes the evaluation of an absl::Condition.
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"

#define TAGBANK_QUOTE_INNER(text) #text
#define TAGBANK_QUOTE(text) TAGBANK_QUOTE_INNER(text)

// The library's own member function. `constness` ("K" or "") and `name` are as they are mangled.
#define TAGBANK_MEMBER(constness, name, ...)                                                    \
  [] {                                                                                          \
    static void* const found =                                                                  \
        dlsym(RTLD_NEXT,                                                                        \
              "_ZN" constness "4absl12" TAGBANK_QUOTE(ABSL_OPTION_INLINE_NAMESPACE_NAME) name); \
    return reinterpret_cast<__VA_ARGS__>(found);                                                \
  }()
#define TAGBANK_ORIGINAL(...) TAGBANK_MEMBER("", __VA_ARGS__)

namespace absl {
ABSL_NAMESPACE_BEGIN
namespace {

using synchronization_internal::KernelTimeout;

constexpr unsigned kExclusive = 0;
constexpr unsigned kShared = __tsan_mutex_read_lock;

// Spans a call that returns with the mutex held.
class Locking {
 public:
  Locking(Mutex* mutex, unsigned mode) : mutex_(mutex), mode_(mode) {
    __tsan_mutex_pre_lock(mutex_, mode_);
  }
  ~Locking() { __tsan_mutex_post_lock(mutex_, mode_, 0); }

 private:
  Mutex* mutex_;
  unsigned mode_;
};

// Spans a call that gives an exclusive lock up, and takes it again.
Locking Waiting(Mutex* mutex) {
  __tsan_mutex_pre_unlock(mutex, kExclusive);
  __tsan_mutex_post_unlock(mutex, kExclusive);
  return {mutex, kExclusive};
}

}  // namespace

void Mutex::lock() {
  const Locking locking(this, kExclusive);
  TAGBANK_ORIGINAL("5Mutex4lockEv", void (*)(Mutex*))(this);
}

void Mutex::lock_shared() {
  const Locking locking(this, kShared);
  TAGBANK_ORIGINAL("5Mutex11lock_sharedEv", void (*)(Mutex*))(this);
}

bool Mutex::try_lock() {
  __tsan_mutex_pre_lock(this, __tsan_mutex_try_lock);
  const bool locked = TAGBANK_ORIGINAL("5Mutex8try_lockEv", bool (*)(Mutex*))(this);
  __tsan_mutex_post_lock(this, __tsan_mutex_try_lock | (locked ? 0 : __tsan_mutex_try_lock_failed),
                         0);
  return locked;
}

void Mutex::unlock() {
  __tsan_mutex_pre_unlock(this, kExclusive);
  TAGBANK_ORIGINAL("5Mutex6unlockEv", void (*)(Mutex*))(this);
  __tsan_mutex_post_unlock(this, kExclusive);
}

void Mutex::unlock_shared() {
  __tsan_mutex_pre_unlock(this, kShared);
  TAGBANK_ORIGINAL("5Mutex13unlock_sharedEv", void (*)(Mutex*))(this);
  __tsan_mutex_post_unlock(this, kShared);
}

bool Mutex::LockWhenCommon(const Condition& cond, KernelTimeout t, bool write) {
  const Locking locking(this, write ? kExclusive : kShared);
  return TAGBANK_ORIGINAL(
      "5Mutex14LockWhenCommonERKNS0_9ConditionENS0_24synchronization_internal13KernelTimeoutEb",
      bool (*)(Mutex*, const Condition&, KernelTimeout, bool))(this, cond, t, write);
}

bool Mutex::AwaitCommon(const Condition& cond, KernelTimeout t) {
  const Locking locking = Waiting(this);
  return TAGBANK_ORIGINAL(
      "5Mutex11AwaitCommonERKNS0_9ConditionENS0_24synchronization_internal13KernelTimeoutE",
      bool (*)(Mutex*, const Condition&, KernelTimeout))(this, cond, t);
}

bool CondVar::WaitCommon(Mutex* mutex, KernelTimeout t) {
  const Locking locking = Waiting(mutex);
  return TAGBANK_ORIGINAL(
      "7CondVar10WaitCommonEPNS0_5MutexENS0_24synchronization_internal13KernelTimeoutE",
      bool (*)(CondVar*, Mutex*, KernelTimeout))(this, mutex, t);
}

// A notification that has already come is seen without its mutex.
void Notification::Notify() {
  __tsan_release(&notified_yet_);
  TAGBANK_ORIGINAL("12Notification6NotifyEv", void (*)(Notification*))(this);
}

void Notification::WaitForNotification() const {
  TAGBANK_MEMBER("K", "12Notification19WaitForNotificationEv", void (*)(const Notification*))(this);
  static_cast<void>(HasBeenNotified());
}

bool Notification::WaitForNotificationWithTimeout(Duration timeout) const {
  return TAGBANK_MEMBER("K", "12Notification30WaitForNotificationWithTimeoutENS0_8DurationE",
                        bool (*)(const Notification*, Duration))(this, timeout) &&
         HasBeenNotified();
}

#ifdef ABSL_HAVE_THREAD_SANITIZER
// The header defines this in every other build, so the library has none.
void Mutex::Dtor() {
  AssertNotHeld();  // The linker would drop a library that only dlsym uses.
  __tsan_mutex_destroy(this, __tsan_mutex_not_static);
}
#endif

ABSL_NAMESPACE_END
}  // namespace absl
