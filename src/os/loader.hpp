// The C library's dlsym, which the hook on it hides.
#pragma once

namespace cuguard {

void* real_dlsym(void* handle, const char* name);
void* address_of_real_dlsym();

// The definition that the program itself gets. RTLD_DEFAULT would look in this library first.
void* first_definition(const char* name);

}  // namespace cuguard
