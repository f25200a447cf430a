// A process that gives up root must still be able to write its ledger.

#include <unistd.h>

#include "intercept/next.hpp"
#include "runtime/session.hpp"

namespace cuguard::preload {
namespace {

template <class... Ids>
int change_user(next::Next<int(Ids...) noexcept>& real, uid_t effective, Ids... ids) {
  runtime::Session::hand_ledger_to(effective);
  return real.get()(ids...);
}

}  // namespace
}  // namespace cuguard::preload

extern "C" {

[[gnu::visibility("default")]] int setuid(uid_t user) noexcept {
  return cuguard::preload::change_user(cuguard::preload::next::setuid, user, user);
}

[[gnu::visibility("default")]] int seteuid(uid_t user) noexcept {
  return cuguard::preload::change_user(cuguard::preload::next::seteuid, user, user);
}

[[gnu::visibility("default")]] int setreuid(uid_t real, uid_t effective) noexcept {
  return cuguard::preload::change_user(cuguard::preload::next::setreuid, effective, real,
                                       effective);
}

[[gnu::visibility("default")]] int setresuid(uid_t real, uid_t effective, uid_t saved) noexcept {
  return cuguard::preload::change_user(cuguard::preload::next::setresuid, effective, real,
                                       effective, saved);
}
}
