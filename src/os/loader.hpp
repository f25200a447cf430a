// The C library's dlsym, which the hook on it hides.
#pragma once

namespace cuguard {

void* real_dlsym(void* handle, const char* name);
void* address_of_real_dlsym();

}  // namespace cuguard
